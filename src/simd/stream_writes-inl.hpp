// This header has the instructions of a stream that store or scatter rows.

#if defined(XP_SIMD_STREAM_WRITES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_STREAM_WRITES_INL
#undef XP_SIMD_STREAM_WRITES_INL
#else
#define XP_SIMD_STREAM_WRITES_INL
#endif

#include <algorithm>

#include "simd/loops.hpp"
#include "simd/stream_indices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// Writes `count` rows to the contiguous elements at `base` + lane * `step`.
template <class T>
void store_rows(const Tile& tile, T* base, int64_t step, const uint32_t* sources, int count) {
  if (step == 1) return copy_lanes(base, tile.row<T>(sources[0]), tile.count);
  int done = 0;
  if constexpr (std::is_floating_point_v<T>) {
    const Square<T> d;
    constexpr int n = lanes<Square<T>>;
    for (; count >= n && done + n <= tile.count; done += n) {
      for (int k = 0; k < n && step > stream_block; ++k)
        prefetch_later_block(base + (done + k) * step);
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

/// Gives the address of a scatter's first element in any of its rows, and combines into elements.
template <class T>
struct ScatterTarget {
  ScatterTarget(const TaskPlace& place, int64_t element, T given_factor)
      : factor(given_factor),
        shared(reinterpret_cast<T*>(place.data)),
        own(reinterpret_cast<T*>(place.own)),
        own_offset(element - place.own_begin * place.step),
        shared_offset(element),
        own_end(place.own_end),
        step(place.step) {}

  HWY_INLINE T* operator()(int64_t row) const {
    return row < own_end ? own + (own_offset + row * step) : shared + (shared_offset + row * step);
  }

  template <Combine Kind, class D>
  HWY_INLINE void combine_into(D d, T* to, hn::Vec<D> values) const {
    const auto held = hn::LoadU(d, to);
    hn::StoreU(Kind == Combine::sum ? hn::MulAdd(hn::Set(d, factor), values, held)
                                    : combine_lanes<Kind>(held, values),
               d, to);
  }

  /// It is 1 unless the scatter adds.
  T factor;
  T* shared;
  T* own;
  int64_t own_offset;
  int64_t shared_offset;
  int64_t own_end;
  int64_t step;
};

/// Adds up each run of equal indices along its rows, and so writes once for a run.
template <class T>
void scatter_runs(const Tile& tile, const ScatterTarget<T> target, const int64_t* indices,
                  const IndexRuns& runs, const uint32_t* sources, int count) {
  const Square<T> d;
  using V = hn::Vec<Square<T>>;
  constexpr int n = lanes<Square<T>>;
  for (int run = 0; run < runs.count; ++run) {
    const int begin = runs.starts[run];
    if (indices[begin] < 0) continue;
    T* const to = target(indices[begin]);
    const int last = begin + (runs.starts[run + 1] - 1 - begin) / n * n;
    const auto in_run = hn::FirstN(d, static_cast<std::size_t>(runs.starts[run + 1] - last));
    const auto add_up = [&](auto columns, int first, V* sums) HWY_ATTR {
      const T* from[columns];
      for (int k = 0; k < columns; ++k) {
        from[k] = tile.row<T>(sources[first + k]);
        sums[k] = hn::IfThenElseZero(in_run, hn::LoadU(d, from[k] + last));
      }
      int64_t lane = begin;
      // A few columns are too few chains of additions to keep the processor busy.
      for (; columns <= 4 && lane + n < last; lane += 2 * n) {
        for (int k = 0; k < columns; ++k)
          sums[k] = hn::Add(
              sums[k], hn::Add(hn::LoadU(d, from[k] + lane), hn::LoadU(d, from[k] + lane + n)));
      }
      for (; lane < last; lane += n) {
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
      target.template combine_into<Combine::sum>(d, to + column, sums[0]);
    }
    by_few_columns(column, count, [&](auto columns, int first) HWY_ATTR {
      V sums[columns];
      add_up(columns, first, sums);
      for (int k = 0; k < columns; ++k)
        to[first + k] += target.factor * hn::GetLane(hn::SumOfLanes(d, sums[k]));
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
      prefetch_later_block(to[k]);
    }
    for (int column = 0; column < in_squares; column += n) {
      hn::Vec<Square<T>> v[n];
      for (int k = 0; k < n; ++k) v[k] = hn::Load(d, tile.row<T>(sources[column + k]) + lane);
      transpose(d, v);
      for (int k = 0; k < n; ++k) target.template combine_into<Kind>(d, to[k] + column, v[k]);
    }
  }
  // The rest go 16 bytes at a time and then singly, since a masked store is slow, and a later load
  // of the same row could not take its data from one.
  const hn::CappedTag<T, 16 / sizeof(T)> small;
  const hn::CappedTag<T, 1> one;
  constexpr int m = lanes<decltype(small)>;
  by_few_columns(in_squares, count, [&](auto columns, int first) HWY_ATTR {
    constexpr int in_vectors = decltype(columns)::value / m * m;
    const T* from[columns];
    for (int k = 0; k < columns; ++k) from[k] = tile.row<T>(sources[first + k]);
    for (int lane = 0; lane < end; lane += m) {
      hn::Vec<decltype(small)> v[4 / m][m];
      for (int column = 0; column < in_vectors; column += m) {
        for (int k = 0; k < m; ++k) v[column / m][k] = hn::Load(small, from[column + k] + lane);
        transpose(small, v[column / m]);
      }
#pragma GCC unroll 4
      for (int k = 0; k < m; ++k) {
        if (indices[lane + k] < 0) continue;
        T* const to = target(indices[lane + k]) + first;
        for (int column = 0; column < in_vectors; column += m)
          target.template combine_into<Kind>(small, to + column, v[column / m][k]);
        for (int column = in_vectors; column < columns; ++column)
          target.template combine_into<Kind>(one, to + column,
                                             hn::LoadU(one, from[column] + lane + k));
      }
    }
  });
}

/// Adds three rows to a task's own copy that has a spare fourth column, which takes one store for
/// each lane instead of two.
template <class T>
void scatter_triples(const Tile& tile, const ScatterTarget<T> target, const int64_t* indices,
                     const uint32_t* sources) {
  const hn::CappedTag<T, 4> d;
  const T* const from[] = {tile.row<T>(sources[0]), tile.row<T>(sources[1]),
                           tile.row<T>(sources[2])};
  for (int lane = 0, end = tile.padded; lane < end; lane += 4) {
    hn::Vec<decltype(d)> v[] = {hn::Load(d, from[0] + lane), hn::Load(d, from[1] + lane),
                                hn::Load(d, from[2] + lane), hn::Zero(d)};
    transpose(d, v);
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k)
      target.template combine_into<Combine::sum>(
          d, target.own + (target.own_offset + 4 * indices[lane + k]), v[k]);
  }
}

template <class T>
void scatter_rows(Tile& tile, const StreamInstruction& in, const uint32_t* words) {
  const auto count = static_cast<int>(in.reads) - 1;
  const int64_t* indices = tile.row<int64_t>(words[count]);
  const ScatterTarget<T> target(tile.places[in.place], in.element,
                                load<T>(reinterpret_cast<const char*>(words + in.reads), 0));
  if (in.function == Function::maximum)
    return scatter_lanes<Combine::maximum>(tile, target, indices, words, count);
  if (in.function == Function::minimum)
    return scatter_lanes<Combine::minimum>(tile, target, indices, words, count);
  const IndexRuns& runs = runs_of(tile, words[count]);
  if (runs.count > 0) return scatter_runs(tile, target, indices, runs, words, count);
  if constexpr (lanes<Full<T>> >= 4) {
    if (tile.places[in.place].has_spare_column && count == 3 && runs.is_complete)
      return scatter_triples(tile, target, indices, words);
  }
  scatter_lanes<Combine::sum>(tile, target, indices, words, count);
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
