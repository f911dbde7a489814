// This header has the instruction of a stream that fills rows from memory.

#if defined(XP_SIMD_STREAM_READS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_READS_INL
#undef XP_SIMD_STREAM_READS_INL
#else
#define XP_SIMD_STREAM_READS_INL
#endif

#include <algorithm>

#include "simd/loops.hpp"
#include "simd/stream_indices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// A lane without a position or an index reads these.
alignas(64) inline constexpr char zero_block[stream_block * sizeof(double)] = {};

#if HWY_TARGET != HWY_SCALAR
/// Reads two or three columns, by loads of two elements. Those for a third column overlap the
/// first, so nothing past a row is touched.
template <int Columns, class T, class Address>
HWY_INLINE void read_pairs(const Tile& tile, const Address& address, const uint32_t* targets,
                           int first) {
  const hn::CappedTag<T, 4> d;
  const hn::CappedTag<T, 2> two;
  constexpr int n = lanes<decltype(d)>;
  T* to[Columns];
  for (int k = 0; k < Columns; ++k) to[k] = tile.row<T>(targets[first + k]);
  for (int lane = 0, end = tile.padded; lane < end; lane += n) {
    const T* from[n];
    for (int k = 0; k < n; ++k) from[k] = address(lane + k) + first;
    for (int column = 0; column + 1 < Columns; ++column) {
      const auto pair = [&](int k) HWY_ATTR { return hn::LoadU(two, from[k] + column); };
      hn::Vec<decltype(d)> left;
      hn::Vec<decltype(d)> right;
      if constexpr (n == 2) {
        left = hn::InterleaveLower(d, pair(0), pair(1));
        right = hn::InterleaveUpper(d, pair(0), pair(1));
      } else if constexpr (sizeof(T) == 8) {
        const auto even = hn::Combine(d, pair(2), pair(0));
        const auto odd = hn::Combine(d, pair(3), pair(1));
        left = hn::InterleaveLower(d, even, odd);
        right = hn::InterleaveUpper(d, even, odd);
      } else {
        const auto low = hn::Combine(d, pair(1), pair(0));
        const auto high = hn::Combine(d, pair(3), pair(2));
        left = hn::ConcatEven(d, high, low);
        right = hn::ConcatOdd(d, high, low);
      }
      if (column == 0) hn::Store(left, d, to[0] + lane);
      hn::Store(right, d, to[column + 1] + lane);
    }
  }
}
#endif

/// `row_of(lane)` is the row of the place that a lane reads. It may be -1 unless `IsComplete`.
template <bool IsComplete, class T, class RowOf>
HWY_INLINE void read_lanes(const Tile& tile, const StreamPlace& place, const T* base,
                           const uint32_t* targets, int count, const RowOf& row_of) {
  const auto* zeros = reinterpret_cast<const T*>(zero_block);
  const int64_t step = place.step;
  const int padded = tile.padded;
  const auto address = [&](int lane) HWY_ATTR {
    const int64_t row = row_of(lane);
    return !IsComplete && row < 0 ? zeros : base + row * step;
  };
  if constexpr (std::is_floating_point_v<T>) {
    const Square<T> d;
    constexpr int n = lanes<Square<T>>;
    if (place.stride == 1 && count >= n) {
      for (int lane = 0; lane < padded; lane += n) {
        const T* from[n];
        for (int k = 0; k < n; ++k) {
          from[k] = address(lane + k);
          prefetch_later_block(from[k]);
        }
        // The last square overlaps the one before it.
        for (int next = 0; next < count; next += n) {
          const int column = std::min(next, count - n);
          hn::Vec<Square<T>> v[n];
          for (int k = 0; k < n; ++k) v[k] = hn::LoadU(d, from[k] + column);
          transpose(d, v);
          for (int k = 0; k < n; ++k) hn::Store(v[k], d, tile.row<T>(targets[column + k]) + lane);
        }
      }
      return;
    }
#if HWY_TARGET != HWY_SCALAR
    if (place.stride == 1 && count > 1) {
      const int in_pairs = count % 2 == 0 ? count : count - 3;
      for (int first = 0; first < in_pairs; first += 2)
        read_pairs<2, T>(tile, address, targets, first);
      if (in_pairs < count) read_pairs<3, T>(tile, address, targets, in_pairs);
      return;
    }
#endif
  }
  const int64_t stride = place.stride;
  for (int column = 0; column < count; ++column) {
    char* const to = tile.row<char>(targets[column]);
    const auto* const from = reinterpret_cast<const char*>(base + column * stride);
#pragma GCC unroll 4
    for (int lane = 0; lane < padded; ++lane) {
      const int64_t row = row_of(lane);
      store(to, lane, !IsComplete && row < 0 ? T{} : load<T>(from, row * step));
    }
  }
}

/// Repeats each element along its run. A run overwrites the lanes after it, which come later.
template <class T>
void read_runs(const Tile& tile, const StreamPlace& place, const T* base, const int64_t* indices,
               const IndexRuns& runs, const uint32_t* targets, int count) {
  const Full<T> d;
  constexpr int n = lanes<Full<T>>;
  char* const rows = tile.rows;
  for (int run = 0; run < runs.count; ++run) {
    const int begin = runs.starts[run];
    const int end = run + 1 < runs.count ? runs.starts[run + 1] : tile.padded;
    const int first = begin / n * n;
    const auto earlier = hn::FirstN(d, static_cast<std::size_t>(begin - first));
    const bool is_padding = indices[begin] < 0;
    const auto* from =
        is_padding ? zero_block : reinterpret_cast<const char*>(base + indices[begin] * place.step);
    const int64_t stride = is_padding ? 0 : place.stride;
    prefetch(from, 2 * stream_block * sizeof(T));
    // The end of a run is hard to predict, so a few columns share one loop.
    by_few_columns(0, count, [&](auto columns, int column) HWY_ATTR {
      T* to[columns];
      hn::Vec<Full<T>> values[columns];
      for (int k = 0; k < columns; ++k) {
        to[k] = reinterpret_cast<T*>(rows + targets[column + k]);
        values[k] = hn::Set(d, load<T>(from, (column + k) * stride));
        hn::Store(hn::IfThenElse(earlier, hn::Load(d, to[k] + first), values[k]), d, to[k] + first);
      }
      for (int64_t lane = first + n; lane < end; lane += n) {
        for (int k = 0; k < columns; ++k) hn::Store(values[k], d, to[k] + lane);
      }
    });
  }
}

/// Reads a column-major table whose rows follow each other within a vector, as channels do.
template <class T>
void read_consecutive(const Tile& tile, const StreamPlace& place, const T* base,
                      const int64_t* indices, const uint32_t* targets, int count) {
  const Full<T> d;
  const int64_t stride = place.stride;
  const int padded = tile.padded;
  for (int column = 0; column < count; ++column, base += stride) {
    T* const to = tile.row<T>(targets[column]);
#pragma GCC unroll 2
    for (int lane = 0; lane < padded; lane += lanes<Full<T>>)
      hn::Store(hn::LoadU(d, base + indices[lane]), d, to + lane);
  }
}

/// Reads a dense matrix of three columns, as vectors in space are, for all the padded lanes.
template <class T>
void read_triples(const Tile& tile, const T* from, const uint32_t* targets) {
  const Full<T> d;
  T* const to[] = {tile.row<T>(targets[0]), tile.row<T>(targets[1]), tile.row<T>(targets[2])};
  for (int64_t lane = 0, end = tile.padded; lane < end; lane += lanes<Full<T>>) {
    hn::Vec<Full<T>> v[3];
    hn::LoadInterleaved3(d, from + 3 * lane, v[0], v[1], v[2]);
    for (int k = 0; k < 3; ++k) hn::Store(v[k], d, to[k] + lane);
  }
}

/// T may be any type of the elements' size.
template <class T>
void read_rows(Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  constexpr bool has_vectors = std::is_floating_point_v<T>;
  const StreamPlace& place = tile.places[in.place];
  const auto count = static_cast<int>(in.writes);
  // An empty table has no address, and all its indices are padding.
  const T* base = place.data != nullptr
                      ? reinterpret_cast<const T*>(place.data) + in.element * place.stride
                      : reinterpret_cast<const T*>(zero_block);
  if (in.reads > 0) {
    const int64_t* indices = tile.row<int64_t>(words[0]);
    const IndexRuns& runs = runs_of(tile, words[0]);
    if constexpr (has_vectors) {
      if (runs.count > 0) return read_runs(tile, place, base, indices, runs, words + 1, count);
      if (place.step == 1 && place.stride > 1 && is_consecutive(tile, runs))
        return read_consecutive(tile, place, base, indices, words + 1, count);
    }
    const auto row_of = [indices](int lane) HWY_ATTR { return indices[lane]; };
    return runs.is_complete ? read_lanes<true>(tile, place, base, words + 1, count, row_of)
                            : read_lanes<false>(tile, place, base, words + 1, count, row_of);
  }
  base += tile.first * place.step;
  const int lanes_in_use = tile.count;
  if (place.step == 1) {
    for (int k = 0; k < count; ++k) {
      T* const to = tile.row<T>(words[k]);
      copy_lanes(to, base + k * place.stride, lanes_in_use);
      std::fill(to + lanes_in_use, to + tile.padded, T{});
    }
    return;
  }
  if constexpr (has_vectors) {
    if (count == 3 && place.step == 3 && place.stride == 1 && lanes_in_use == tile.padded)
      return read_triples(tile, base, words);
  }
  // The padded lanes repeat the last position.
  read_lanes<true>(tile, place, base, words, count, [lanes_in_use](int lane) HWY_ATTR {
    return int64_t{std::min(lane, lanes_in_use - 1)};
  });
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
