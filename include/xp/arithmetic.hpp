#pragma once

// The element-wise functions of the Array API standard, which detail/function_table.hpp lists, with
// clip and where. Operands broadcast and their dtypes promote; one operand of a binary function may
// be a number. Each function returns a new Array.
//
// Each throws a ShapeError if the shapes do not broadcast, a TypeError for a dtype that it does not
// take or if no operand is an array, and an OverflowError if a number does not fit the promoted
// dtype. The comparisons take such a number as it is.

#include <optional>

#include "xp/array_or_scalar.hpp"
#include "xp/detail/function_table.hpp"

namespace xp {

/// Each `name(x)` or `name(x1, x2)` computes what the standard defines under that name. The
/// comparisons, isfinite, isinf, isnan and signbit return bool; abs, real and imag return the real
/// dtype of a complex operand; the rest return the dtype that they compute in. They take these
/// dtypes:
/// - Any: isfinite, isinf, isnan, equal and not_equal.
/// - Any, read as bool: logical_not, logical_and, logical_or and logical_xor.
/// - All but complex: greater, greater_equal, less, less_equal, maximum and minimum.
/// - All but bool: abs, conj, imag, negative, positive, real, round, sign, square, add, subtract,
///   multiply and pow.
/// - Integers and real floats: ceil, floor, trunc, floor_divide and remainder.
/// - Real and complex floats: acos, acosh, asin, asinh, atan, atanh, cos, cosh, exp, expm1, log,
///   log10, log1p, log2, reciprocal, sin, sinh, sqrt, tan, tanh and divide.
/// - Real floats: signbit, atan2, copysign, hypot, logaddexp and nextafter.
/// - Integers and bool: bitwise_invert, bitwise_and, bitwise_or and bitwise_xor.
/// - Integers: bitwise_left_shift and bitwise_right_shift.
/// The two groups that list only floats convert bools and integers to the default float.
#define XP_DETAIL_OPERANDS_1 const Array& x
#define XP_DETAIL_OPERANDS_2 const ArrayOrScalar &x1, const ArrayOrScalar &x2
#define XP_DETAIL_DECLARE(name, arity, ...) Array name(XP_DETAIL_OPERANDS_##arity);
XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_DETAIL_DECLARE)
#undef XP_DETAIL_DECLARE

/// The bounds of clip. Each is an array, a number, or unset for no bound on that side.
struct ClipOptions {
  std::optional<ArrayOrScalar> min = std::nullopt;
  std::optional<ArrayOrScalar> max = std::nullopt;
};

/// Returns `x` with each element limited to [`.min`, `.max`]. NaN in any operand gives NaN. The
/// result keeps the dtype of `x`, unless an integer `x` promotes to a float. For an integer `x`, an
/// integer bound outside its dtype means the end of that range. Complex operands are a TypeError.
Array clip(const Array& x, const ClipOptions& options = {});

/// Returns `x1` where `condition` is true or not zero, and `x2` elsewhere, in the promoted dtype of
/// `x1` and `x2`. Both may be numbers.
Array where(const Array& condition, const ArrayOrScalar& x1, const ArrayOrScalar& x2);

namespace detail {

#define XP_DETAIL_NAME(name, ...) name,
enum class StandardFunction : std::uint8_t { XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_DETAIL_NAME) };
#undef XP_DETAIL_NAME

/// x = function(x, other), in x's own elements.
void update(const char* name, StandardFunction function, const Array& x,
            const ArrayOrScalar& other);

}  // namespace detail
}  // namespace xp
