#pragma once

#include <bit>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define XP_DETAIL_HOST_DEVICE __host__ __device__
#else
#define XP_DETAIL_HOST_DEVICE
#endif

namespace xp::detail {

/// The upper half of a 128-bit product, in a form that every device compiler takes.
XP_DETAIL_HOST_DEVICE inline std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t low = 0xffffffff;
  const std::uint64_t middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  const std::uint64_t carry = ((a & low) * (b >> 32) + (middle & low)) >> 32;
  return (a >> 32) * (b >> 32) + (middle >> 32) + carry;
}

/// A GPU has no integer divider. This is Granlund and Montgomery's method, exact below 2^63.
struct Divider {
  Divider() = default;
  explicit Divider(std::uint64_t divisor)
      : shift(static_cast<std::uint8_t>(std::bit_width(divisor - 1))) {
    std::uint64_t remainder = (std::uint64_t{1} << shift) - divisor;
    for (int bit = 0; bit < 64; ++bit) {
      remainder <<= 1;
      reciprocal <<= 1;
      if (remainder >= divisor) {
        remainder -= divisor;
        reciprocal |= 1;
      }
    }
    ++reciprocal;
  }

  XP_DETAIL_HOST_DEVICE std::uint64_t divide(std::uint64_t dividend) const {
    return (multiply_high(dividend, reciprocal) + dividend) >> shift;
  }

  std::uint64_t reciprocal = 0;
  std::uint8_t shift = 0;
};

}  // namespace xp::detail
