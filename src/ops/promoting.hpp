#pragma once

// Operands that may be C++ numbers. A number takes its dtype from the arrays that it meets, and
// only then becomes an operand of a primitive.

#include "primitives/composition.hpp"

namespace xp::detail {

/// Applies any of the element-wise functions to operands that broadcast and promote.
Array elementwise(Function function, const ArrayOrScalar& a, const ArrayOrScalar* b = nullptr,
                  const ArrayOrScalar* c = nullptr);

/// Returns an array in `dtype`, or a number for the kernels that core/number.hpp lists.
inline Array as_array(const Call& call, const char* argument, const ArrayOrScalar& operand,
                      DType dtype) {
  return operand.array() != nullptr ? cast_to(*operand.array(), dtype)
                                    : number_operand(call, argument, operand.scalar(), dtype);
}

inline DTypeLike dtype_like(const ArrayOrScalar& operand) {
  return operand.array() != nullptr ? DTypeLike(*operand.array()) : DTypeLike(operand.scalar());
}

/// Returns the dtype that two operands promote to.
inline DType common_dtype(const ArrayOrScalar& a, const ArrayOrScalar& b) {
  Promotion promotion;
  promotion.include(dtype_like(a));
  promotion.include(dtype_like(b));
  return promotion.dtype();
}

}  // namespace xp::detail
