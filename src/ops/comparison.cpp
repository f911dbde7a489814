#include "ops/comparison.hpp"

#include <limits>

namespace xp::detail {

std::optional<ArrayOrScalar> stand_in_for(const ArrayOrScalar& operand,
                                          const ArrayOrScalar& other) {
  if (operand.array() != nullptr || other.array() == nullptr) return std::nullopt;
  const Scalar& number = operand.scalar();
  const DType dtype = common_dtype(operand, other);
  if (ScalarAccess::fits(number, dtype)) return std::nullopt;
  if (!is_inexact(dtype)) {
    // Every integer becomes a finite float, so an infinity lies beyond them all, as the number
    // does.
    constexpr double beyond = std::numeric_limits<double>::infinity();
    return ScalarAccess::is_negative(number) ? -beyond : beyond;
  }
  // Unlike a number, an array of rank 0 takes the comparison to double precision.
  const Call call("xp::asarray", {{"the array", other.array()}});
  return number_operand(call, "the number", number, promote(dtype, float64));
}

std::optional<MixedSigns> mixed_signs(const ArrayOrScalar& operand, const ArrayOrScalar& other) {
  if (operand.array() == nullptr || other.array() == nullptr) return std::nullopt;
  const Array& x = *operand.array();
  const DType target = other.array()->dtype();
  if (x.dtype() == int64 && target == uint64) return MixedSigns{cast_to(x, uint64), x >= 0, true};
  if (x.dtype() != uint64 || target != int64) return std::nullopt;
  return MixedSigns{cast_to(x, int64), x <= highest<int64_t>, false};
}

std::optional<Array> compare_across_ranges(Function function, const ArrayOrScalar& a,
                                           const ArrayOrScalar& b) {
  const bool has_number = a.array() == nullptr || b.array() == nullptr;
  const DType dtype = common_dtype(a, b);
  const bool promotion_is_exact =
      has_number
          ? ScalarAccess::fits((a.array() == nullptr ? a : b).scalar(), dtype)
          : is_inexact(a.array()->dtype()) || is_inexact(b.array()->dtype()) || !is_inexact(dtype);
  if (promotion_is_exact) return std::nullopt;

  const Call call(traits(function).name, {{"x1", a.array()}, {"x2", b.array()}});
  if (const auto first = stand_in_for(a, b)) return elementwise(function, *first, &b);
  if (const auto second = stand_in_for(b, a)) return elementwise(function, a, &*second);
  const std::optional<MixedSigns> mixed = mixed_signs(a, b);
  if (!mixed) return std::nullopt;
  const bool holds_below = function == Function::less || function == Function::less_equal;
  const bool holds_above = function == Function::greater || function == Function::greater_equal;
  return where(
      mixed->fits, elementwise(function, mixed->values, &b),
      function == Function::not_equal || (mixed->rest_is_below ? holds_below : holds_above));
}

}  // namespace xp::detail
