#pragma once

// Comparisons are exact, even where no dtype holds both operands. These helpers serve the
// comparison functions, isin and searchsorted.

#include <optional>

#include "ops/promoting.hpp"

namespace xp::detail {

/// If `operand` is a number outside the range of the dtype that it would be compared in, returns
/// an operand that can be stored and that compares with every element of `other` as it does.
std::optional<ArrayOrScalar> stand_in_for(const ArrayOrScalar& operand, const ArrayOrScalar& other);

/// An int64 array that meets a uint64 one, or the reverse. Their common dtype is float64, in which
/// neighbouring integers round to one value.
struct MixedSigns {
  /// The array, cast to the other's dtype.
  Array values;
  /// Where the cast kept the value.
  Array fits;
  /// Whether the values that do not fit lie below the other dtype's range, and not above it.
  bool rest_is_below;
};
std::optional<MixedSigns> mixed_signs(const ArrayOrScalar& operand, const ArrayOrScalar& other);

/// The result of one of the six comparisons, if promotion would refuse or round its operands.
std::optional<Array> compare_across_ranges(Function function, const ArrayOrScalar& a,
                                           const ArrayOrScalar& b);

constexpr bool is_comparison(Function function) {
  using enum Function;
  return function == equal || function == not_equal || function == less || function == less_equal ||
         function == greater || function == greater_equal;
}

}  // namespace xp::detail
