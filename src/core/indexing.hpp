#pragma once

// What an index means, and how a scatter joins two values: one definition for every back end.

#include <type_traits>

#include "core/element.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {

enum class Target : std::uint8_t { found, skipped, out_of_range };

enum class Negative : std::uint8_t { wraps, skipped, refused };

struct IndexRule {
  int64_t extent = 0;
  Negative negative = Negative::wraps;

  /// Brings a wrapping index into [0, extent).
  XP_INLINE Target resolve(int64_t& index) const {
    if (index < 0) {
      if (negative == Negative::skipped) return Target::skipped;
      if (negative == Negative::wraps) index += extent;
    }
    return index >= 0 && index < extent ? Target::found : Target::out_of_range;
  }

  bool accepts(int64_t index) const { return resolve(index) != Target::out_of_range; }
};

struct IndexSummary {
  int64_t lowest = detail::highest<int64_t>;
  int64_t highest = detail::lowest<int64_t>;
  /// Never decreasing. Only meaningful at rank 1.
  bool sorted = true;

  XP_INLINE void include(const IndexSummary& other) {
    if (other.lowest < lowest) lowest = other.lowest;
    if (other.highest > highest) highest = other.highest;
    sorted = sorted && other.sorted;
  }

  bool obeys(const IndexRule& rule) const {
    return lowest > highest || (rule.accepts(lowest) && rule.accepts(highest));
  }

  /// Whether equal targets are neighbours, in rising order, with no negative index among them.
  bool ascends() const { return sorted && lowest >= 0; }
};

/// Leaves every value's bits as they are: hence -0 for a sum.
template <Combine Kind, class T>
inline constexpr T identity = Kind == Combine::maximum   ? lowest<T>
                              : Kind == Combine::minimum ? highest<T>
                                                         : static_cast<T>(-0.0);

template <class T>
XP_INLINE bool is_negative_zero(T value) {
  return value == 0 && 1 / value < 0;
}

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
