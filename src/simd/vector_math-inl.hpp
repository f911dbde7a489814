// Vector helpers, compiled once for each instruction set: hence Highway's toggling include guard.

#if defined(XP_SIMD_VECTOR_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_VECTOR_MATH_INL
#undef XP_SIMD_VECTOR_MATH_INL
#else
#define XP_SIMD_VECTOR_MATH_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "simd/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
inline constexpr int lanes = static_cast<int>(hn::MaxLanes(D()));

template <class T>
inline constexpr int per_cache_line = 64 / static_cast<int>(sizeof(T));

template <class D, class V, class... Rest>
HWY_INLINE V polynomial(D d, V x, hn::TFromD<D> constant, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return hn::Set(d, constant);
  } else {
    return hn::MulAdd(polynomial(d, x, higher...), x, hn::Set(d, constant));
  }
}

/// exp(x) for x <= 0, to about 1 ULP, with gradual underflow; NaN stays NaN. Knowing the sign
/// saves a third of the work of a general exp.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V exp_nonpositive(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  constexpr int mantissa_bits = single ? 23 : 52;
  // Adding this rounds to an integer n, and leaves the exponent field of 2^(n + 64) in the low
  // bits.
  constexpr T rounder = single ? T(0x1.8p23 + 127 + 64) : T(0x1.8p52 + 1023 + 64);
  constexpr T ln2_high = single ? T(0x1.63p-1) : T(0x1.62e42feep-1);
  constexpr T ln2_low = single ? T(-0x1.bd0106p-13) : T(0x1.a39ef35793c76p-33);

  // Masked entries are common, and computing their zero by underflow would be slow.
  const auto vanishes = hn::Lt(x, hn::Set(d, single ? T(-104) : T(-746)));
  x = hn::IfThenZeroElse(vanishes, x);

  const V shifted = hn::MulAdd(x, hn::Set(d, T(0x1.71547652b82fep0)), hn::Set(d, rounder));
  const V n = hn::Sub(shifted, hn::Set(d, rounder));
  const V r = hn::NegMulAdd(n, hn::Set(d, ln2_low), hn::NegMulAdd(n, hn::Set(d, ln2_high), x));

  // Fitted to (exp(r) - 1 - r) / r^2 at the Chebyshev nodes of |r| <= ln(2) / 2.
  V exp_r;
  if constexpr (single) {
    exp_r =
        polynomial(d, r, 1.0F, 1.0F, 0.5F, 0.16666576F, 0.041666556F, 0.008363179F, 0.0013926184F);
  } else {
    exp_r = polynomial(d, r, 1.0, 1.0, 0.5000000000000001, 0.16666666666666669, 0.04166666666662413,
                       0.008333333333330062, 0.0013888888917213717, 0.00019841269863053618,
                       2.4801521295954376e-05, 2.7557268459997013e-06, 2.7620088445409757e-07,
                       2.5100385495531238e-08);
  }
  const hn::RebindToUnsigned<D> bits;
  const V scale = hn::BitCast(d, hn::ShiftLeft<mantissa_bits>(hn::BitCast(bits, shifted)));
  // The scale is normal; only the last product may be subnormal, so it rounds once.
  return hn::IfThenZeroElse(vanishes, hn::Mul(hn::Mul(exp_r, scale), hn::Set(d, T(0x1p-64))));
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
