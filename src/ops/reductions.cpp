#include <limits>

#include "ops/reductions.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/reductions.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

// Combines by add, multiply, maximum or minimum, in `dtype`.
Array reduce(const Call& call, Function function, const Array& x, const Axes& given, DType dtype,
             bool keepdims) {
  const Shape axes = resolve_axes(call.name(), "axis", given, x.ndim());
  return apply(call, primitives::Reduce{function, axes, dtype, keepdims}, {&x});
}

Extent count_along(const Call& call, const Array& x, const Axes& axes) {
  return primitives::count_along(call.name(), x.shape(),
                                 resolve_axes(call.name(), "axis", axes, x.ndim()));
}

Array extreme(const char* name, Function function, const Array& x, const ReduceOptions& options) {
  const Call call(name, {{"x", &x}});
  require_ordered(call, "x", x);
  const Shape axes = resolve_axes(call.name(), "axis", options.axis, x.ndim());
  return apply(call, primitives::Reduce{function, axes, x.dtype(), options.keepdims, true}, {&x});
}

// Returns the count less the correction, or NaN unless that is positive.
ArrayOrScalar degrees_of_freedom(const Call& call, Extent count, double correction, DType dtype) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (count.is_symbolic()) {
    const Array degrees = filled_with(call, {}, float64, scalar_of(count)) - correction;
    return cast_to(where(degrees > 0, degrees, nan), dtype);
  }
  const double degrees = static_cast<double>(count.code()) - correction;
  return degrees > 0 ? degrees : nan;
}

Array total(const char* name, Function function, const Array& x, const SumOptions& options) {
  const Call call(name, {{"x", &x}});
  return reduce(call, function, x, options.axis, summed_dtype(call, x, options.dtype),
                options.keepdims);
}

}  // namespace

DType summed_dtype(const Call& call, const Array& x, std::optional<DType> named) {
  if (named && (is_bool(*named) || !casts_to(x.dtype(), *named)))
    fail<TypeError>(call.name(), "x of dtype ", x.dtype(), " cannot be accumulated in ", *named);
  if (named || is_inexact(x.dtype()) || itemsize(x.dtype()) >= itemsize(default_int()))
    return named.value_or(x.dtype());
  if (!is_unsigned(x.dtype())) return default_int();
  return default_int() == int64 ? uint64 : uint32;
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
  return sums / scalar_of(count_along(call, x, options.axis));
}

Array var(const Array& x, const VarianceOptions& options) {
  const Call call("xp::var", {{"x", &x}});
  const Array values = cast_to(x, at_least_float(x.dtype()));
  Array deviations = values - mean(values, {options.axis, true});
  if (is_complex(x.dtype())) deviations = abs(deviations);
  return divide(sum(square(deviations), {.axis = options.axis, .keepdims = options.keepdims}),
                degrees_of_freedom(call, count_along(call, x, options.axis), options.correction,
                                   deviations.dtype()));
}

Array std(const Array& x, const VarianceOptions& options) {
  const Call call("xp::std", {{"x", &x}});
  const Array variance = var(x, options);
  return apply(call, primitives::FlatRoot{}, {&variance});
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
