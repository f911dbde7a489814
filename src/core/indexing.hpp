#pragma once

// This header defines what an index means and how a scatter joins two values. Every back end uses
// these definitions, so that all of them agree.

#include <type_traits>

#include "core/element.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {

/// An index either names an element, or is padding to be skipped, or is an error.
enum class Target : std::uint8_t { found, skipped, out_of_range };

/// A negative index either counts from the end, or is padding, or is an error.
enum class Negative : std::uint8_t { wraps, skipped, refused };

/// A rule says how to read indices into an axis of `extent` elements.
struct IndexRule {
  int64_t extent = 0;
  Negative negative = Negative::wraps;

  /// Classifies an index. If it is found, it is left in [0, extent), having been wrapped if need
  /// be.
  XP_INLINE Target resolve(int64_t& index) const {
    if (index < 0) {
      if (negative == Negative::skipped) return Target::skipped;
      if (negative == Negative::wraps) index += extent;
    }
    return index >= 0 && index < extent ? Target::found : Target::out_of_range;
  }

  bool accepts(int64_t index) const { return resolve(index) != Target::out_of_range; }
};

/// A summary holds the range and order of a set of indices, which is enough to check them all
/// against a rule. That of an empty set has `lowest` above `highest`.
struct IndexSummary {
  int64_t lowest = detail::highest<int64_t>;
  int64_t highest = detail::lowest<int64_t>;
  /// This is true if the indices never decrease. It is meaningful only at rank 1.
  bool sorted = true;

  XP_INLINE void include(const IndexSummary& other) {
    if (other.lowest < lowest) lowest = other.lowest;
    if (other.highest > highest) highest = other.highest;
    sorted = sorted && other.sorted;
  }

  bool obeys(const IndexRule& rule) const {
    return lowest > highest || (rule.accepts(lowest) && rule.accepts(highest));
  }

  /// Returns whether the indices never fall and none is negative, so that equal targets are
  /// neighbours.
  bool ascends() const { return sorted && lowest >= 0; }
};

/// Combining a value with the identity leaves its bits as they are. That of a sum is therefore -0,
/// since adding +0 would turn -0 into +0.
template <Combine Kind, class T>
inline constexpr T identity = Kind == Combine::maximum   ? lowest<T>
                              : Kind == Combine::minimum ? highest<T>
                                                         : static_cast<T>(-0.0);

template <class T>
XP_INLINE bool is_negative_zero(T value) {
  return value == 0 && 1 / value < 0;
}

/// Joins an update to the stored value. A maximum or minimum keeps a NaN from either side and takes
/// -0 as less than +0, so the order of the updates does not change its value.
template <Combine Kind, class T>
XP_INLINE T combine(T stored, T value) {
  if constexpr (Kind == Combine::sum) {
    return static_cast<T>(stored + value);
  } else {
    constexpr bool larger = Kind == Combine::maximum;
    if (larger ? stored > value : stored < value) return stored;
    if constexpr (std::is_floating_point_v<T>) {
      if (stored != stored) return stored;  // NOLINT(misc-redundant-expression): NaN
      if (stored == value && is_negative_zero(value) == larger) return stored;
    }
    return value;
  }
}

template <Combine Kind>
using CombineTag = std::integral_constant<Combine, Kind>;

/// Calls `visitor(CombineTag<Kind>{}, T{})` for a real dtype. Integers are summed unsigned, which
/// wraps; bool is uint8, and its sum is its maximum.
template <class Visitor>
decltype(auto) visit_combine(Combine kind, DType dtype, Visitor&& visitor) {
  return visit_real(dtype, [&]<class T>(T) {
    using Ordered = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    using Summed = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<Ordered>,
                                               std::type_identity<T>>::type;
    if (kind == Combine::minimum) return visitor(CombineTag<Combine::minimum>{}, Ordered{});
    if (kind == Combine::maximum || dtype == bool_)
      return visitor(CombineTag<Combine::maximum>{}, Ordered{});
    return visitor(CombineTag<Combine::sum>{}, Summed{});
  });
}

}  // namespace xp::detail
