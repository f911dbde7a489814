// This header has the state of the tile that a stream is at, and the transposition that takes
// elements between memory, where those of one lane are neighbours, and rows.

#if defined(XP_SIMD_STREAM_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_TILE_INL
#undef XP_SIMD_STREAM_TILE_INL
#else
#define XP_SIMD_STREAM_TILE_INL
#endif

#include <cstring>

#include "simd/stream_loop.hpp"
#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

inline constexpr int shortest_mean_run = 8;

/// This is what is known of one row of checked indices.
struct IndexRuns {
  uint32_t row = no_offset;
  /// Every lane has an index, the padded ones too.
  bool is_complete = false;
  /// Run k of equal indices is the lanes [starts[k], starts[k + 1]). There are none if they would
  /// be too short to be of use.
  int count = 0;
  int starts[most_stream_lanes / shortest_mean_run + 2] = {};
};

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

  /// A region seldom has more rows of indices than an edge has ends. The oldest entry makes way.
  IndexRuns known[4] = {};
  int next_known = 0;
};

template <class T>
using Full = hn::ScalableTag<T>;

/// Calls `body(columns, first)` on groups of up to four of the columns [first, count), where
/// `columns` is a compile-time constant.
template <class Body>
HWY_INLINE void by_few_columns(int first, int count, const Body& body) {
  for (; first + 4 <= count; first += 4) body(std::integral_constant<int, 4>(), first);
  if (count - first == 3) body(std::integral_constant<int, 3>(), first);
  if (count - first == 2) body(std::integral_constant<int, 2>(), first);
  if (count - first == 1) body(std::integral_constant<int, 1>(), first);
}

/// A wide row is moved a block at a time, and this asks for every line of the block after next.
template <class T>
HWY_INLINE void prefetch_later_block(const T* block) {
  prefetch_run(block, 2 * stream_block * sizeof(T), stream_block * sizeof(T));
}

/// Copies elements between a row and memory, where they may be unaligned and of another type.
template <class T>
HWY_INLINE void copy_lanes(T* to, const T* from, int count) {
  const Full<uint8_t> d;
  constexpr int n = lanes<Full<uint8_t>>;
  auto* const target = reinterpret_cast<uint8_t*>(to);
  const auto* const source = reinterpret_cast<const uint8_t*>(from);
  const int bytes = count * static_cast<int>(sizeof(T));
  int done = 0;
#pragma GCC unroll 4
  for (; done + n <= bytes; done += n) hn::StoreU(hn::LoadU(d, source + done), d, target + done);
  if (done < bytes)
    std::memcpy(target + done, source + done, static_cast<std::size_t>(bytes - done));
}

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
