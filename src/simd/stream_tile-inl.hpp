// This header has the state of the tile that a stream is at, and the transposition that takes
// elements between memory, where those of one lane are neighbours, and rows.

#if defined(XP_SIMD_STREAM_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_TILE_INL
#undef XP_SIMD_STREAM_TILE_INL
#else
#define XP_SIMD_STREAM_TILE_INL
#endif

#include "simd/stream_loop.hpp"
#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

struct Tile {
  template <class T>
  HWY_INLINE T* row(uint32_t offset) const {
    return reinterpret_cast<T*>(rows + offset);
  }

  char* rows;
  const TaskPlace* places;
  /// The tile starts at this position, and has `count` lanes. The arithmetic covers `padded` lanes,
  /// and nothing reads what it gives in the others.
  int64_t first;
  int count;
  int padded;

  /// Run k of equal indices is the lanes [run_starts[k], run_starts[k + 1]) of the row at
  /// `runs_of`. There are none if they would be too short to be of use.
  uint32_t runs_of = no_offset;
  int runs = 0;
  int run_starts[most_stream_lanes / 4 + 2] = {};
};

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
