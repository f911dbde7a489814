// This header transposes a square of elements in registers.

#if defined(XP_SIMD_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_TRANSPOSE_INL
#undef XP_SIMD_TRANSPOSE_INL
#else
#define XP_SIMD_TRANSPOSE_INL
#endif

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// A wider square takes more shuffles for each element, and leaves more elements over.
template <class T>
using Square = hn::CappedTag<T, 32 / sizeof(T)>;

template <class D, class V = hn::Vec<D>>
HWY_INLINE void transpose([[maybe_unused]] D d, [[maybe_unused]] V (&v)[lanes<D>]) {
#if HWY_TARGET != HWY_SCALAR
  constexpr int n = lanes<D>;
  // These steps stay within each 16 bytes, which is where shuffles are cheap.
  constexpr int block = 16 / static_cast<int>(sizeof(hn::TFromD<D>));
  if constexpr (n > 1) {
    for (int first = 0; first < n; first += block) {
      V* const w = v + first;
      if constexpr (block == 4) {
        const V a = hn::InterleaveLower(d, w[0], w[2]);
        const V b = hn::InterleaveLower(d, w[1], w[3]);
        const V c = hn::InterleaveUpper(d, w[0], w[2]);
        const V e = hn::InterleaveUpper(d, w[1], w[3]);
        w[0] = hn::InterleaveLower(d, a, b);
        w[1] = hn::InterleaveUpper(d, a, b);
        w[2] = hn::InterleaveLower(d, c, e);
        w[3] = hn::InterleaveUpper(d, c, e);
      } else {
        const V lower = hn::InterleaveLower(d, w[0], w[1]);
        w[1] = hn::InterleaveUpper(d, w[0], w[1]);
        w[0] = lower;
      }
    }
  }
  if constexpr (n > block) {
    for (int k = 0; k < block; ++k) {
      const V lower = hn::ConcatLowerLower(d, v[k + block], v[k]);
      v[k + block] = hn::ConcatUpperUpper(d, v[k + block], v[k]);
      v[k] = lower;
    }
  }
#endif
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
