#include "primitives/reductions.hpp"

#include <algorithm>

#include "core/loop.hpp"
#include "primitives/composition.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/scans.hpp"

namespace xp::detail::primitives {
namespace {

Shape with_ones_along(Shape shape, const Shape& axes) {
  for (const int64_t axis : axes) shape = with_extent(shape, static_cast<int>(axis), 1);
  return shape;
}

// Reduces blocks, and then blocks of those, until one is left.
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

// Returns, for each element, the product of the others. It never divides by a zero.
Array product_slopes(const Array& x, const Shape& axes) {
  const Array is_zero = x == 0;
  const Array factors = where(is_zero, 1, x);
  const Array other_zeros = count_nonzero(is_zero, {axes, true}) - is_zero;
  return where(other_zeros, 0, prod(factors, {.axis = axes, .keepdims = true}) / factors);
}

// This gives the same values more slowly, as a polynomial, whose own gradient is right at zeros
// too.
Array differentiable_product_slopes(Array x, const Shape& axes) {
  Array slopes = filled_beside(x, {}, x.dtype(), 1);
  for (const int64_t along : axes) {
    const auto axis = static_cast<int>(along);
    slopes =
        slopes * products_before(x, axis) * flip(products_before(flip(x, {axis}), axis), {axis});
    x = prod(x, {.axis = axis, .keepdims = true});
  }
  return slopes;
}

}  // namespace

Extent count_along(const char* call, const Shape& shape, const Shape& axes) {
  Shape extents;
  for (const int64_t axis : axes) extents.push_back(extent_of(shape, static_cast<int>(axis)));
  return size_of(call, extents);
}

void require_choices(const char* call, const Shape& shape, const Shape& axes) {
  if (count_along(call, shape, axes) != 0) return;
  fail<ValueError>(call, "x has shape ", shape, ", so there is nothing to choose from");
}

ArrayType Reduce::infer(const char* call, Operands operands) const {
  const Shape& shape = operands[0].shape();
  if (chooses) require_choices(call, shape, axes);
  if (keeps_axes) return {dtype, with_ones_along(shape, axes)};
  const AxisSet reduced = axis_set(axes);
  ArrayType type{dtype, {}};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) type.shape.push_back(extent_of(shape, axis));
  }
  return type;
}

Array Reduce::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  const Shape& result_shape = evaluation.type().shape;
  if (x.size() == 0) {
    return filled_with(call, result_shape, dtype,
                       function == Function::multiply || function == Function::minimum);
  }
  const AxisSet reduced = axis_set(axes);
  Shape shape;
  Strides strides;
  Loop inner;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (reduced[axis]) {
      inner.push({x.shape()[axis], {{x.strides()[axis]}}});
    } else {
      shape.push_back(x.shape()[axis]);
      strides.push_back(x.strides()[axis]);
    }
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
    if (keeps_axes || !reduced[axis])
      result_strides.push_back(reduced[axis] ? 1 : y.strides()[next++]);
  }
  return restride(y, result_shape, result_strides);
}

Saves Reduce::saves(OperandSet /*needs*/) const {
  if (function == Function::add) return {};
  return {.operands = {0}, .result = function != Function::multiply};
}

void Reduce::vjp(Pass& pass) const {
  const Shape kept = with_ones_along(pass.shape(0), axes);
  Array g = reshape(pass.take_gradient(), kept);
  if (function == Function::add) return pass.add(0, std::move(g));
  const Array x = pass.operand(0);
  if (function == Function::multiply) {
    return pass.add(
        0, g * (is_tracked(&x) ? differentiable_product_slopes(x, axes) : product_slopes(x, axes)));
  }
  const Array wins = attains(x, reshape(pass.result(), kept));
  pass.add(0, where(wins, g / sum(wins, {axes, dtype, true}), 0));
}

ArrayType Norm::infer(const char* call, Operands operands) const {
  require_floats(call, "x", operands[0]);
  return {operands[0].dtype(), with_ones_along(operands[0].shape(), axes)};
}

Array Norm::evaluate(Evaluation& /*evaluation*/, Operands operands) const {
  return composed(operands);
}

Array Norm::composed(Operands operands) const {
  const Call call("xp::linalg::vector_norm", {{"x", &operands[0]}});
  const Array squares = sum(square(operands[0]), {.axis = axes, .keepdims = true});
  return apply(call, FlatRoot{}, {&squares});
}

void Norm::vjp(Pass& pass) {
  pass.add(0, pass.operand(0) *
                  mapped_donating(Function::divide_or_zero, pass.take_gradient(), pass.result()));
}

}  // namespace xp::detail::primitives
