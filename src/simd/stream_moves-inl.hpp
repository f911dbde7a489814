// This header has the instructions of a stream that move elements between memory and rows.

#if defined(XP_SIMD_STREAM_MOVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_MOVES_INL
#undef XP_SIMD_STREAM_MOVES_INL
#else
#define XP_SIMD_STREAM_MOVES_INL
#endif

#include <algorithm>
#include <cstring>

#include "simd/loops.hpp"
#include "simd/stream_tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// A lane without a position or an index reads these.
alignas(64) inline constexpr char zero_block[stream_block * sizeof(double)] = {};

/// Calls `body(columns, first)` on groups of up to four of the columns [first, count), where
/// `columns` is a compile-time constant.
template <class Body>
HWY_INLINE void by_few_columns(int first, int count, const Body& body) {
  for (; first + 4 <= count; first += 4) body(std::integral_constant<int, 4>(), first);
  if (count - first == 3) body(std::integral_constant<int, 3>(), first);
  if (count - first == 2) body(std::integral_constant<int, 2>(), first);
  if (count - first == 1) body(std::integral_constant<int, 1>(), first);
}

template <class Index>
bool resolve_lanes(Tile& tile, const IndexRule& rule, const Index* HWY_RESTRICT given,
                   int64_t* HWY_RESTRICT resolved) {
  const int count = tile.count;
  const auto extent = static_cast<uint64_t>(rule.extent);
  uint64_t outside = 0;
  for (int lane = 0; lane < count; ++lane) {
    const int64_t index = given[lane];
    resolved[lane] = index;
    // The top bit is set if the index is negative, or is not below the extent.
    outside |= static_cast<uint64_t>(index) | (extent - 1 - static_cast<uint64_t>(index));
  }
  std::fill(resolved + count, resolved + tile.padded, -1);
  tile.runs_of = no_offset;
  bool is_valid = true;
  for (int lane = 0; lane < count && outside >> 63 != 0; ++lane) {
    const Target target = rule.resolve(resolved[lane]);
    if (target != Target::found) resolved[lane] = -1;
    is_valid &= target != Target::out_of_range;
  }
  return is_valid;
}

/// `row_of(lane)` is the row of the place that a lane reads, or -1.
template <class T, class RowOf>
HWY_INLINE void read_lanes(const Tile& tile, const StreamPlace& place, const T* base,
                           const uint32_t* targets, int count, const RowOf& row_of) {
  const auto* zeros = reinterpret_cast<const T*>(zero_block);
  const int64_t step = place.step;
  const int padded = tile.padded;
  if constexpr (std::is_floating_point_v<T>) {
    const Square<T> d;
    constexpr int n = lanes<Square<T>>;
    if (place.stride == 1 && count >= n) {
      for (int lane = 0; lane < padded; lane += n) {
        const T* from[n];
        for (int k = 0; k < n; ++k) {
          const int64_t row = row_of(lane + k);
          from[k] = row < 0 ? zeros : base + row * step;
          prefetch(from[k], 2 * stream_block * sizeof(T));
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
  }
  const int64_t stride = place.stride;
  by_few_columns(0, count, [&](auto columns, int first) HWY_ATTR {
    T* to[columns];
    for (int k = 0; k < columns; ++k) to[k] = tile.row<T>(targets[first + k]);
    const T* const start = base + first * stride;
    for (int lane = 0; lane < padded; ++lane) {
      const int64_t row = row_of(lane);
      if (row < 0) {
        for (int k = 0; k < columns; ++k) to[k][lane] = T{};
        continue;
      }
      const char* from = reinterpret_cast<const char*>(start + row * step);
      for (int k = 0; k < columns; ++k)
        store(reinterpret_cast<char*>(to[k]), lane, load<T>(from, k * stride));
    }
  });
}

/// T may be any type of the elements' size.
template <class T>
void read_rows(const Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  const StreamPlace& place = tile.places[in.place];
  const auto count = static_cast<int>(in.writes);
  // An empty table has no address, and all its indices are padding.
  const T* base = place.data != nullptr
                      ? reinterpret_cast<const T*>(place.data) + in.element * place.stride
                      : reinterpret_cast<const T*>(zero_block);
  if (in.reads > 0) {
    const int64_t* indices = tile.row<int64_t>(words[0]);
    return read_lanes(tile, place, base, words + 1, count,
                      [indices](int lane) HWY_ATTR { return indices[lane]; });
  }
  base += tile.first * place.step;
  const int lanes_in_use = tile.count;
  if (place.step != 1) {
    return read_lanes(tile, place, base, words, count, [lanes_in_use](int lane) HWY_ATTR {
      return lane < lanes_in_use ? int64_t{lane} : -1;
    });
  }
  const int64_t bytes = lanes_in_use * int64_t{sizeof(T)};
  for (int k = 0; k < count; ++k) {
    T* const to = tile.row<T>(words[k]);
    // The memory is asked for a few tiles ahead, so that it arrives during their arithmetic.
    prefetch_run(base + k * place.stride, 2 * bytes, bytes);
    std::memcpy(to, base + k * place.stride, static_cast<std::size_t>(bytes));
    std::fill(to + lanes_in_use, to + tile.padded, T{});
  }
}

/// Writes `count` rows to the contiguous elements at `base` + lane * `step`.
template <class T>
void store_rows(const Tile& tile, T* base, int64_t step, const uint32_t* sources, int count) {
  if (step == 1) {
    const int64_t bytes = tile.count * int64_t{sizeof(T)};
    prefetch_run(base, 2 * bytes, bytes);
    std::memcpy(base, tile.row<T>(sources[0]), static_cast<std::size_t>(bytes));
    return;
  }
  int done = 0;
  if constexpr (std::is_floating_point_v<T>) {
    const Square<T> d;
    constexpr int n = lanes<Square<T>>;
    for (; count >= n && done + n <= tile.count; done += n) {
      for (int next = 0; next < count; next += n) {
        const int column = std::min(next, count - n);
        hn::Vec<Square<T>> v[n];
        for (int k = 0; k < n; ++k) v[k] = hn::Load(d, tile.row<T>(sources[column + k]) + done);
        transpose(d, v);
        for (int k = 0; k < n; ++k) hn::StoreU(v[k], d, base + (done + k) * step + column);
      }
    }
  }
  const int end = tile.count;
  by_few_columns(0, count, [&](auto columns, int first) HWY_ATTR {
    const char* from[columns];
    for (int k = 0; k < columns; ++k) from[k] = tile.row<char>(sources[first + k]);
    for (int lane = done; lane < end; ++lane) {
      char* const to = reinterpret_cast<char*>(base + lane * step + first);
      for (int k = 0; k < columns; ++k) store(to, k, load<T>(from[k], lane));
    }
  });
}

/// Gives the address of a scatter's first element in any of its rows.
template <class T>
struct ScatterTarget {
  ScatterTarget(const TaskPlace& place, int64_t element)
      : shared(reinterpret_cast<T*>(place.data)),
        own(reinterpret_cast<T*>(place.own)),
        own_offset(element - place.own_begin * place.step),
        shared_offset(element),
        own_end(place.own_end),
        step(place.step) {}

  HWY_INLINE T* operator()(int64_t row) const {
    return row < own_end ? own + (own_offset + row * step) : shared + (shared_offset + row * step);
  }

  T* shared;
  T* own;
  int64_t own_offset;
  int64_t shared_offset;
  int64_t own_end;
  int64_t step;
};

inline void find_runs(Tile& tile, uint32_t index_row) {
  if (tile.runs_of == index_row) return;
  tile.runs_of = index_row;
  const int64_t* indices = tile.row<int64_t>(index_row);
  const hn::CappedTag<int64_t, 4> d;
  constexpr int n = lanes<decltype(d)>;
  const int count = tile.count;
  int runs = 0;
  for (int lane = 0; lane < count; ++runs) {
    if (runs > count / 4 || (runs > 8 && runs > lane / 2)) {
      tile.runs = 0;
      return;
    }
    tile.run_starts[runs] = lane;
    const int64_t index = indices[lane];
    while (lane + n <= count &&
           hn::AllTrue(d, hn::Eq(hn::LoadU(d, indices + lane), hn::Set(d, index))))
      lane += n;
    while (lane < count && indices[lane] == index) ++lane;
  }
  tile.run_starts[runs] = count;
  tile.runs = runs;
}

/// Adds up each run of equal indices along its rows, and so writes once for a run.
template <class T>
void scatter_runs(const Tile& tile, const ScatterTarget<T>& target, const int64_t* indices,
                  const uint32_t* sources, int count) {
  const Square<T> d;
  using V = hn::Vec<Square<T>>;
  constexpr int n = lanes<Square<T>>;
  for (int run = 0; run < tile.runs; ++run) {
    const int begin = tile.run_starts[run];
    if (indices[begin] < 0) continue;
    T* const to = target(indices[begin]);
    const int last = begin + (tile.run_starts[run + 1] - 1 - begin) / n * n;
    const auto in_run = hn::FirstN(d, static_cast<std::size_t>(tile.run_starts[run + 1] - last));
    const auto add_up = [&](auto columns, int first, V* sums) HWY_ATTR {
      const T* from[columns];
      for (int k = 0; k < columns; ++k) {
        from[k] = tile.row<T>(sources[first + k]);
        sums[k] = hn::IfThenElseZero(in_run, hn::LoadU(d, from[k] + last));
      }
      for (int lane = begin; lane < last; lane += n) {
        for (int k = 0; k < columns; ++k) sums[k] = hn::Add(sums[k], hn::LoadU(d, from[k] + lane));
      }
    };
    int column = 0;
    for (; column + n <= count; column += n) {
      V sums[n];
      add_up(std::integral_constant<int, n>(), column, sums);
      transpose(d, sums);
      for (int half = n / 2; half > 0; half /= 2) {
        for (int k = 0; k < half; ++k) sums[k] = hn::Add(sums[k], sums[k + half]);
      }
      hn::StoreU(hn::Add(hn::LoadU(d, to + column), sums[0]), d, to + column);
    }
    by_few_columns(column, count, [&](auto columns, int first) HWY_ATTR {
      V sums[columns];
      add_up(columns, first, sums);
      for (int k = 0; k < columns; ++k) to[first + k] += hn::GetLane(hn::SumOfLanes(d, sums[k]));
    });
  }
}

template <Combine Kind, class T>
void scatter_lanes(const Tile& tile, const ScatterTarget<T> target, const int64_t* indices,
                   const uint32_t* sources, int count) {
  const Square<T> d;
  constexpr int n = lanes<Square<T>>;
  const int in_squares = count / n * n;
  const int end = tile.count;
  T discarded[stream_block] = {};
  for (int lane = 0; lane < end && in_squares > 0; lane += n) {
    T* to[n];
    for (int k = 0; k < n; ++k) {
      to[k] = indices[lane + k] < 0 ? discarded : target(indices[lane + k]);
      prefetch(to[k], 2 * stream_block * sizeof(T));
    }
    for (int column = 0; column < in_squares; column += n) {
      hn::Vec<Square<T>> v[n];
      for (int k = 0; k < n; ++k) v[k] = hn::Load(d, tile.row<T>(sources[column + k]) + lane);
      transpose(d, v);
      for (int k = 0; k < n; ++k)
        hn::StoreU(combine_lanes<Kind>(hn::LoadU(d, to[k] + column), v[k]), d, to[k] + column);
    }
  }
  by_few_columns(in_squares, count, [&](auto columns, int first) HWY_ATTR {
    const T* from[columns];
    for (int k = 0; k < columns; ++k) from[k] = tile.row<T>(sources[first + k]);
    for (int lane = 0; lane < end; ++lane) {
      if (indices[lane] < 0) continue;
      T* const to = target(indices[lane]) + first;
      for (int k = 0; k < columns; ++k) to[k] = combine<Kind>(to[k], from[k][lane]);
    }
  });
}

template <class T>
void scatter_rows(Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  const auto count = static_cast<int>(in.reads) - 1;
  const int64_t* indices = tile.row<int64_t>(words[count]);
  const ScatterTarget<T> target(tile.places[in.place], in.element);
  if (in.function == Function::maximum)
    return scatter_lanes<Combine::maximum>(tile, target, indices, words, count);
  if (in.function == Function::minimum)
    return scatter_lanes<Combine::minimum>(tile, target, indices, words, count);
  find_runs(tile, words[count]);
  if (tile.runs > 0) return scatter_runs(tile, target, indices, words, count);
  scatter_lanes<Combine::sum>(tile, target, indices, words, count);
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
