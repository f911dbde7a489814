// This header has the state of the tile that a stream is at, and what its instructions share.

#if defined(XP_SIMD_STREAM_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_TILE_INL
#undef XP_SIMD_STREAM_TILE_INL
#else
#define XP_SIMD_STREAM_TILE_INL
#endif

#include <cstring>
#include <optional>

#include "simd/stream_loop.hpp"
#include "simd/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

inline constexpr int shortest_mean_run = 8;

/// This is what is known of one row of checked indices.
struct IndexRuns {
  uint32_t row = no_offset;
  /// Every lane has an index, the padded ones too.
  bool is_complete = false;
  /// Whether each block of lanes has consecutive indices. It is found when it is first needed.
  mutable std::optional<bool> is_consecutive = std::nullopt;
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

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
