#pragma once

// This header allows exact arithmetic on scalars that may be int64 or uint64, by widening them to
// 128 bits.

#include <cstdint>

#include "core/scalar_access.hpp"

namespace xp::detail {

__extension__ using WideInt = __int128;

/// Returns whether the value is an integer in the range of int64 or of uint64.
inline bool is_whole(const Scalar& value) {
  return ScalarAccess::fits(value, int64) || ScalarAccess::fits(value, uint64);
}

/// The scalar must pass is_whole.
inline WideInt exact_integer(const Scalar& whole) {
  return ScalarAccess::fits(whole, int64) ? WideInt{whole.as<std::int64_t>()}
                                          : WideInt{whole.as<std::uint64_t>()};
}

/// A value beyond both 64-bit ranges is kept only as its nearest double.
inline Scalar to_scalar(WideInt value) {
  if (value >= INT64_MIN && value <= INT64_MAX) return static_cast<std::int64_t>(value);
  if (value > 0 && value <= UINT64_MAX) return static_cast<std::uint64_t>(value);
  return huge_integer(static_cast<double>(value));
}

}  // namespace xp::detail
