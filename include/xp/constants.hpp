#pragma once

// The constants of the Array API standard, as doubles. `newaxis` is in xp/subscript.hpp.

#include <limits>
#include <numbers>

namespace xp {

/// Euler's number, the base of the natural logarithm.
inline constexpr double e = std::numbers::e;

/// The ratio of a circle's circumference to its diameter.
inline constexpr double pi = std::numbers::pi;

/// Positive infinity.
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// A quiet NaN.
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace xp
