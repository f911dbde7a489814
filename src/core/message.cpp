// This file turns dtypes, spaces, shapes and scalars into text, for error messages and for streams.

#include "core/message.hpp"

#include <ostream>

#include "core/scalar_access.hpp"

namespace xp {

const char* name(DType dtype) {
  constexpr const char* names[] = {"bool",    "int8",      "int16",     "int32",  "int64",
                                   "uint8",   "uint16",    "uint32",    "uint64", "float32",
                                   "float64", "complex64", "complex128"};
  return names[static_cast<int>(dtype)];
}

const char* name(Space space) {
  constexpr const char* names[] = {"host", "device", "shared"};
  return names[static_cast<int>(space)];
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << detail::Part(shape).text;
}

std::ostream& operator<<(std::ostream& stream, const Scalar& scalar) {
  return stream << detail::Part(scalar).text;
}

namespace detail {

// A shape is written as Python writes a tuple, so one of rank 1 keeps its comma.
Part::Part(const Shape& shape) : text("(") {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (axis > 0) text += ", ";
    text += extent_of(shape, axis).text();
  }
  text += shape.size() == 1 ? ",)" : ")";
}

Part::Part(const Scalar& scalar) : text(ScalarAccess::text(scalar)) {}

std::string join(std::initializer_list<Part> parts) {
  std::string text;
  for (const Part& part : parts) text += part.text;
  return text;
}

void throw_integer_too_large(std::uint64_t value) {
  fail<ValueError>("xp", "the integer argument ", value, " is above the limit of 2^63 - 1");
}

void throw_too_many_axes() {
  fail<ShapeError>("xp", "too many axes: the limit is ", max_rank, ", or 7 for a DynRankView");
}

}  // namespace detail
}  // namespace xp
