#include "ops/composition.hpp"

#include <algorithm>

#include "kernels/shared/sequence.hpp"

namespace xp::detail {

Array cast_to(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : convert(x, {"xp::astype", dtype}, {});
}

Array dense_copy(const Array& x, DType dtype) {
  const Call call("xp::copy", {{"x", &x}});
  Array y = call.allocate(x.shape(), dtype);
  kernels::copy(call, y, x);
  Step step(call.name(), {&x});
  return step ? step.result(y, pass_through) : y;
}

Array deliver(const Call& call, const Array& y, Destination destination) {
  if (destination.out == nullptr && destination.factory == nullptr) return y;
  Step step(call.name(), {&y}, destination);
  Array result = call.result(step.destination(), y.shape(), y.dtype(), order_of(y));
  kernels::copy(call, result, y);
  return step ? step.result(result, pass_through) : result;
}

void assign_chosen(const Call& call, const Array& x, const Array& values,
                   FunctionRef<void(const Array&, const Array&)> choose) {
  const Array sources = filled_with(call, x.shape(), int64, -1);
  choose(sources, reshape(iota(call, values.size()), values.shape()));
  if (is_number(values)) return assign(call, x, where(sources >= 0, values, x));
  const Array chosen = take(reshape(cast_to(values, x.dtype()), {values.size()}),
                            {reshape(sources, {x.size()})}, 0, {Indices::skip_negative}, {});
  assign(call, x, where(sources >= 0, reshape(chosen, x.shape()), x));
}

Array contiguous(const Array& x) { return is_dense(x) ? x : dense_copy(x, x.dtype()); }

Array iota(const Call& call, int64_t count) {
  Array y = call.allocate({count}, int64);
  kernels::integer_sequence(call, y, 0, 1);
  return y;
}

Array filled_with(const Call& call, const Shape& shape, DType dtype, const Scalar& value) {
  Array y = call.allocate(shape, dtype);
  kernels::fill(call, y, ScalarAccess::element(value, call.name(), "the value", dtype));
  return y;
}

Array as_array(const Call& call, const char* argument, const ArrayOrScalar& operand, DType dtype) {
  return operand.array() != nullptr ? cast_to(*operand.array(), dtype)
                                    : number_operand(call, argument, operand.scalar(), dtype);
}

DTypeLike dtype_like(const ArrayOrScalar& operand) {
  return operand.array() != nullptr ? DTypeLike(*operand.array()) : DTypeLike(operand.scalar());
}

DType common_dtype(const ArrayOrScalar& a, const ArrayOrScalar& b) {
  Promotion promotion;
  promotion.include(dtype_like(a));
  promotion.include(dtype_like(b));
  return promotion.dtype();
}

Array take_valid(const Array& x, const Array& indices, int axis) {
  return take(x, {indices}, axis, {Indices::unchecked}, {});
}

Shape broadcast_pair(const char* call, const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    int64_t& extent = shape[axis + shape.size() - shorter.size()];
    if (shorter[axis] == 1 || shorter[axis] == extent) continue;
    if (extent != 1) fail<ShapeError>(call, "the shapes ", a, " and ", b, " do not broadcast");
    extent = shorter[axis];
  }
  return shape;
}

Shape joined(Shape front, const Shape& back) {
  for (const int64_t extent : back) front.push_back(extent);
  return front;
}

int64_t size_of(const char* call, const Shape& shape) { return checked_bytes(call, shape, bool_); }

Shape resolve_axes(const char* call, const char* argument, const Axes& axes, int rank) {
  Shape resolved;
  if (!axes.list()) {
    for (int axis = 0; axis < rank; ++axis) resolved.push_back(axis);
    return resolved;
  }
  for (const int64_t given : *axes.list()) {
    const int axis = resolve_axis(call, argument, given, rank);
    if (std::ranges::count(resolved, axis) > 0)
      fail<ValueError>(call, argument, " = ", *axes.list(), " repeats axis ", axis);
    resolved.push_back(axis);
  }
  return resolved;
}

AxisSet axis_set(const Shape& resolved) {
  AxisSet set;
  for (const int64_t axis : resolved) set.set(static_cast<std::size_t>(axis));
  return set;
}

std::vector<Argument> arguments_of(const char* name, const std::vector<Array>& arrays) {
  std::vector<Argument> arguments;
  arguments.reserve(arrays.size());
  for (const Array& array : arrays) arguments.push_back({name, &array});
  return arguments;
}

std::vector<const Array*> addresses_of(const std::vector<Array>& arrays) {
  std::vector<const Array*> addresses;
  addresses.reserve(arrays.size());
  for (const Array& array : arrays) addresses.push_back(&array);
  return addresses;
}

}  // namespace xp::detail
