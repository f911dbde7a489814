#pragma once

// Arguments at the limits of their types, and matchers for refusals.

#include <gmock/gmock.h>

#include <cstdint>
#include <limits>

#include "support/arrays.hpp"

namespace xp_test {

inline constexpr int64_t least_int64 = std::numeric_limits<int64_t>::min();
inline constexpr int64_t most_int64 = std::numeric_limits<int64_t>::max();
inline constexpr std::uint64_t most_uint64 = std::numeric_limits<std::uint64_t>::max();
inline constexpr double most_double = std::numeric_limits<double>::max();
inline constexpr double double_infinity = std::numeric_limits<double>::infinity();
inline constexpr double double_nan = std::numeric_limits<double>::quiet_NaN();

constexpr int64_t two_to(int power) { return int64_t{1} << power; }

inline auto says(const char* words) {
  return testing::ThrowsMessage<xp::ValueError>(testing::HasSubstr(words));
}

template <class... Words>
auto refuses(const Words&... words) {
  return testing::ThrowsMessage<xp::StateError>(testing::AllOf(testing::HasSubstr(words)...));
}

}  // namespace xp_test
