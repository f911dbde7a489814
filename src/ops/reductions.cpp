#include <algorithm>

#include "core/loop.hpp"
#include "ops/elementwise_gradients.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

// Blocks of blocks, until one is left.
Array reduce_axis(const Call& call, Function function, Array x, int axis, DType dtype) {
  do {
    const int64_t block = kernels::reduction_block(call, x, axis);
    Array y = call.allocate(with_extent(x.shape(), axis, ceil_div(x.shape()[axis], block)), dtype,
                            order_of(x));
    kernels::reduce(call, {function, y, x, axis, block, false});
    x = std::move(y);
  } while (x.shape()[axis] > 1);
  return x;
}

int64_t count_along(const Call& call, const Array& x, const Axes& axes) {
  Shape extents;
  for (const int64_t axis : resolve_axes(call.name(), "axis", axes, x.ndim()))
    extents.push_back(x.shape()[static_cast<int>(axis)]);
  return size_of(call.name(), extents);
}

Array extreme(const char* name, Function function, const Array& x, const ReduceOptions& options) {
  const Call call(name, {{"x", &x}});
  require_ordered(call, "x", x);
  require_choices(call, x, options.axis);
  return reduce(call, function, x, options.axis, x.dtype(), options.keepdims);
}

Array total(const char* name, Function function, const Array& x, const SumOptions& options) {
  const Call call(name, {{"x", &x}});
  return reduce(call, function, x, options.axis, summed_dtype(call, x, options.dtype),
                options.keepdims);
}

}  // namespace

void require_choices(const Call& call, const Array& x, const Axes& axes) {
  if (count_along(call, x, axes) > 0) return;
  fail<ValueError>(call.name(), "x has shape ", x.shape(), ", so there is nothing to choose from");
}

DType summed_dtype(const Call& call, const Array& x, std::optional<DType> named) {
  if (named && (is_bool(*named) || !casts_to(x.dtype(), *named)))
    fail<TypeError>(call.name(), "x of dtype ", x.dtype(), " cannot be accumulated in ", *named);
  if (named || is_inexact(x.dtype()) || itemsize(x.dtype()) >= itemsize(default_int()))
    return named.value_or(x.dtype());
  if (!is_unsigned(x.dtype())) return default_int();
  return default_int() == int64 ? uint64 : uint32;
}

namespace {

Array reduced_values(const Call& call, Function function, const Array& x, const Axes& axes,
                     DType dtype, bool keepdims) {
  const AxisSet reduced = axis_set(resolve_axes(call.name(), "axis", axes, x.ndim()));
  Shape shape;
  Strides strides;
  Shape result_shape;
  Loop inner;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (reduced[axis]) {
      inner.push({x.shape()[axis], {{x.strides()[axis]}}});
    } else {
      shape.push_back(x.shape()[axis]);
      strides.push_back(x.strides()[axis]);
    }
    if (keepdims || !reduced[axis]) result_shape.push_back(reduced[axis] ? 1 : x.shape()[axis]);
  }
  if (x.size() == 0) {
    return filled_with(call, result_shape, dtype,
                       function == Function::multiply || function == Function::minimum);
  }

  // The reduced axes, merged where their strides allow, go last and are taken longest first.
  inner.sort();
  inner.merge();
  for (Axis *next = inner.axes, *end = next + inner.rank; next != end; ++next)
    std::iter_swap(next, std::ranges::max_element(next, end, {}, &Axis::extent));
  const int kept = shape.size();
  for (int axis = 0; axis < inner.rank; ++axis) {
    shape.push_back(inner.axes[axis].extent);
    strides.push_back(inner.axes[axis].stride[0]);
  }
  Array y = restride(x, shape, strides);
  if (inner.rank == 0) y = dense_copy(y, dtype);
  for (int axis = kept; axis < shape.size(); ++axis)
    y = reduce_axis(call, function, y, axis, dtype);

  Strides result_strides;
  for (int axis = 0, next = 0; axis < x.ndim(); ++axis) {
    if (keepdims || !reduced[axis])
      result_strides.push_back(reduced[axis] ? 1 : y.strides()[next++]);
  }
  return restride(y, result_shape, result_strides);
}

// The product of the others, without dividing by a zero.
Array product_slopes(const Array& x, const Axes& axes) {
  const Array is_zero = x == 0;
  const Array factors = where(is_zero, 1, x);
  const Array other_zeros = count_nonzero(is_zero, {axes, true}) - is_zero;
  return where(other_zeros, 0, prod(factors, {.axis = axes, .keepdims = true}) / factors);
}

}  // namespace

Array reduce(const Call& call, Function function, const Array& x, const Axes& axes, DType dtype,
             bool keepdims) {
  Step step(call.name(), {is_inexact(dtype) ? &x : nullptr});
  Array y = reduced_values(call, function, x, axes, dtype, keepdims);
  if (!step) return y;
  Shape kept = x.shape();
  for (const int64_t axis : resolve_axes(call.name(), "axis", axes, x.ndim()))
    kept[static_cast<int>(axis)] = 1;
  if (function == Function::add)
    return step.result(y, [kept](Pass& pass) { pass.add(0, reshape(pass.take_gradient(), kept)); });
  if (function == Function::multiply) {
    return step.result(y, [kept, axes, input = step.save(x)](Pass& pass) {
      pass.add(0, reshape(pass.gradient(), kept) * product_slopes(input, axes));
    });
  }
  return step.result(
      y, [axes, input = step.save(x), best = step.save(reshape(y, kept))](Pass& pass) {
        const Array wins = attains(input, best);
        const Array winners = sum(wins, {axes, best.dtype(), true});
        pass.add(0, where(wins, reshape(pass.gradient(), best.shape()) / winners, 0));
      });
}

}  // namespace detail

using namespace detail;

Array sum(const Array& x, const SumOptions& options) {
  return total("xp::sum", Function::add, x, options);
}

Array prod(const Array& x, const SumOptions& options) {
  return total("xp::prod", Function::multiply, x, options);
}

Array max(const Array& x, const ReduceOptions& options) {
  return extreme("xp::max", Function::maximum, x, options);
}

Array min(const Array& x, const ReduceOptions& options) {
  return extreme("xp::min", Function::minimum, x, options);
}

Array mean(const Array& x, const ReduceOptions& options) {
  const Call call("xp::mean", {{"x", &x}});
  const Array sums =
      reduce(call, Function::add, x, options.axis, at_least_float(x.dtype()), options.keepdims);
  return sums / count_along(call, x, options.axis);
}

Array var(const Array& x, const VarianceOptions& options) {
  const Call call("xp::var", {{"x", &x}});
  const Array values = cast_to(x, at_least_float(x.dtype()));
  Array deviations = values - mean(values, {options.axis, true});
  if (is_complex(x.dtype())) deviations = abs(deviations);
  const double divisor =
      static_cast<double>(count_along(call, x, options.axis)) - options.correction;
  return sum(square(deviations), {.axis = options.axis, .keepdims = options.keepdims}) /
         (divisor > 0 ? divisor : std::numeric_limits<double>::quiet_NaN());
}

Array std(const Array& x, const VarianceOptions& options) {
  const Call call("xp::std", {{"x", &x}});
  const Array variance = var(x, options);
  Step step(call.name(), {&variance});
  Array y = sqrt(variance);
  if (!step) return y;
  // Where all values are equal the root has no finite slope, and the gradient is taken as 0.
  return step.result(y, [roots = step.save(y)](Pass& pass) {
    pass.add(0, reusing(Function::divide_or_zero, pass.take_gradient(), 2 * roots));
  });
}

Array all(const Array& x, const ReduceOptions& options) {
  const Call call("xp::all", {{"x", &x}});
  return reduce(call, Function::minimum, x, options.axis, bool_, options.keepdims);
}

Array any(const Array& x, const ReduceOptions& options) {
  const Call call("xp::any", {{"x", &x}});
  return reduce(call, Function::maximum, x, options.axis, bool_, options.keepdims);
}

Array count_nonzero(const Array& x, const ReduceOptions& options) {
  const Call call("xp::count_nonzero", {{"x", &x}});
  return reduce(call, Function::add, cast_to(x, bool_), options.axis, int64, options.keepdims);
}

}  // namespace xp
