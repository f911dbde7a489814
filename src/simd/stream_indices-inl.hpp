// This header checks the indices of a stream, and finds their runs of equal values.

#if defined(XP_SIMD_STREAM_INDICES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_INDICES_INL
#undef XP_SIMD_STREAM_INDICES_INL
#else
#define XP_SIMD_STREAM_INDICES_INL
#endif

#include <algorithm>
#include <bit>

#include "simd/stream_tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// The padded lanes are a multiple of this.
inline constexpr int run_block = stream_strip_bytes / sizeof(int64_t);

/// Returns a bit for each of the next `run_block` lanes that differs from the one after it.
template <class Index>
HWY_INLINE uint32_t ends_of_runs(const Index* indices) {
  const hn::CappedTag<Index, 8> d;
  constexpr int n = lanes<decltype(d)>;
  uint32_t ends = 0;
#pragma GCC unroll 8
  for (int lane = 0; lane < run_block; lane += n) {
    uint8_t bits[8] = {};
    hn::StoreMaskBits(d, hn::Eq(hn::Load(d, indices + lane), hn::LoadU(d, indices + lane + 1)),
                      bits);
    ends |= uint32_t{bits[0]} << lane;
  }
  return ends ^ ((1U << run_block) - 1);
}

template <class Index>
void find_runs(IndexRuns& runs, const Index* indices, int count) {
  runs.count = 0;
  runs.starts[0] = 0;
  int found = 1;
  for (int lane = 0; lane < count - 1; lane += run_block) {
    uint32_t ends = ends_of_runs(indices + lane);
    if (count - 1 - lane < run_block) ends &= (1U << (count - 1 - lane)) - 1;
    for (; ends != 0; ends &= ends - 1) {
      // The first run may be the short end of a long one.
      if (found > 4 + lane / shortest_mean_run || found > count / shortest_mean_run) return;
      runs.starts[found++] = lane + std::countr_zero(ends) + 1;
    }
  }
  runs.starts[found] = count;
  runs.count = found;
}

/// `indices` has the same runs as the row.
template <class Index>
const IndexRuns& note_runs(Tile& tile, uint32_t row, const Index* indices, bool is_complete) {
  IndexRuns* runs = std::ranges::find(tile.known, row, &IndexRuns::row);
  if (runs == std::end(tile.known))
    runs = tile.known +
           (tile.next_known = (tile.next_known + 1) % static_cast<int>(std::size(tile.known)));
  runs->row = row;
  runs->is_complete = is_complete;
  runs->is_consecutive.reset();
  find_runs(*runs, indices, tile.count);
  return *runs;
}

/// Only `resolve_lanes` writes a row of indices, and it renews what is known of that row.
HWY_INLINE const IndexRuns& runs_of(Tile& tile, uint32_t row) {
  for (const IndexRuns& runs : tile.known) {
    if (runs.row == row) return runs;
  }
  return note_runs(tile, row, tile.row<int64_t>(row), false);
}

inline bool is_consecutive(const Tile& tile, const IndexRuns& runs) {
  if (!runs.is_consecutive) {
    const int64_t* indices = tile.row<int64_t>(runs.row);
    int64_t gaps = runs.is_complete ? 0 : 1;
    for (int first = 0; first < tile.padded; first += run_block) {
      for (int k = 0; k < run_block; ++k) gaps |= indices[first + k] - indices[first] - k;
    }
    runs.is_consecutive = gaps == 0;
  }
  return *runs.is_consecutive;
}

template <class Index>
bool resolve_lanes(Tile& tile, const IndexRule& rule, const uint32_t* words) {
  const Full<int64_t> d;
  const hn::Rebind<Index, Full<int64_t>> given_tag;
  const Index* const given = tile.row<Index>(words[0]);
  int64_t* const resolved = tile.row<int64_t>(words[1]);
  const int count = tile.count;
  const int padded = tile.padded;
  const auto last = hn::Set(d, rule.extent - 1);
  auto outside = hn::Zero(d);
  const auto widened = [&](int lane) HWY_ATTR {
    hn::Vec<Full<int64_t>> indices;
    if constexpr (std::is_same_v<Index, int64_t>) {
      indices = hn::Load(d, given + lane);
    } else {
      indices = hn::PromoteTo(d, hn::Load(given_tag, given + lane));
    }
    hn::Store(indices, d, resolved + lane);
    // The sign is set if an index is negative, or is not below the extent.
    return hn::Or(indices, hn::Sub(last, indices));
  };
  constexpr int n = lanes<Full<int64_t>>;
  auto odd = outside;
  for (int lane = 0; lane < padded; lane += 2 * n) {
    outside = hn::Or(outside, widened(lane));
    odd = hn::Or(odd, widened(lane + n));
  }
  const bool are_inside = hn::AllFalse(d, hn::Lt(hn::Or(outside, odd), hn::Zero(d)));
  std::fill(resolved + count, resolved + padded, -1);
  bool is_complete = count == padded;
  for (int lane = 0; lane < count && !are_inside; ++lane) {
    const Target target = rule.resolve(resolved[lane]);
    if (target == Target::out_of_range) return false;
    if (target == Target::found) continue;
    resolved[lane] = -1;
    is_complete = false;
  }
  are_inside ? note_runs(tile, words[1], given, is_complete)
             : note_runs(tile, words[1], resolved, is_complete);
  return true;
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
