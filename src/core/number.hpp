#pragma once

// A C++ number becomes an array of rank 0. Its one element stays on the host and suits any
// instance, because a device kernel carries it in its closure: it costs no device memory and no
// launch.
//
// Only these kernels take one, stretched to any shape: the inputs of `map` and `copy`, the values
// of `scatter`, `assign_row`, `assign_sorted` and `search_sorted`, and the softmax's weights and
// denominator. A number never reaches a user.

#include "core/scalar_access.hpp"
#include "xp/array.hpp"

namespace xp::detail {

inline bool is_number(const Array& array) {
  return ArrayAccess::descriptor(array).home == Home::none;
}

/// Makes a number over an element that the caller keeps alive.
inline Array borrowed_number(ElementBytes& element, DType dtype) {
  return ArrayAccess::make({element.bytes, dtype, Space::shared, false, {}, {}, Home::none});
}

/// Makes a number with a copy of the element, so that a tape may keep it.
Array owned_number(const ElementBytes& element, DType dtype);

}  // namespace xp::detail
