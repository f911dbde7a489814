#include "primitives/composition.hpp"

#include "primitives/copies.hpp"
#include "primitives/creation.hpp"
#include "primitives/views.hpp"

namespace xp::detail {

Array cast_to(const Array& x, DType dtype) {
  return x.dtype() == dtype ? x : convert(x, {"xp::astype", dtype}, {});
}

Array dense_copy(const Array& x, DType dtype) {
  const Call call("xp::copy", {{"x", &x}});
  return apply(call, primitives::Convert{dtype, Order::row_major}, {&x});
}

Array contiguous(const Array& x) { return is_dense(x) ? x : dense_copy(x, x.dtype()); }

Array deliver(const Call& call, const Array& y, Destination destination) {
  if (destination.out == nullptr && destination.factory == nullptr) return y;
  return apply(call, primitives::Convert{y.dtype()}, {&y}, destination);
}

void assign(const Call& call, const Array& x, const Array& values) {
  apply(call, primitives::Assign{}, {&x, &values}, in_place_of(x));
}

Array donated_or_copied(Array gradient) {
  return is_donatable(gradient) ? std::move(gradient) : dense_copy(gradient, gradient.dtype());
}

Array iota(const Call& call, Extent count) {
  return apply(call, primitives::IntegerSequence{count.code(), int64, 0, 1}, {});
}

Array filled_with(const Call& call, const Shape& shape, DType dtype, const Scalar& value) {
  if (ScalarAccess::symbolic(value))
    return dense_copy(broadcast_to(number_operand(call, "the value", value, dtype), shape), dtype);
  const ElementBytes element = ScalarAccess::element(value, call.name(), "the value", dtype);
  return apply(call, primitives::Full{shape, dtype, element}, {});
}

Array filled_beside(const Array& neighbour, const Shape& shape, DType dtype, const Scalar& value) {
  return filled_with(Call(gradient_call, {{"a gradient", &neighbour}}), shape, dtype, value);
}

Array slice_along(const Array& x, int axis, const Slice& range) {
  return apply(reported_name("xp::Array::operator()"), primitives::SliceAxis{axis, range}, {&x});
}

Array take_valid(const Array& x, const Array& indices, int axis) {
  return take(x, {indices}, axis, {Indices::unchecked}, {});
}

}  // namespace xp::detail
