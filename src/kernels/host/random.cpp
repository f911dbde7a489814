// This file draws random numbers on the host. Each task takes a range of pieces, a piece being what
// one RandomWords buffer yields. A number depends on its row-major position alone, so the result
// does not depend on the threads or on the strides.

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"

namespace xp::detail::kernels::host {
namespace {

using simd::RandomWords;

// A piece has this many 64-bit words, and twice as many 32-bit ones.
constexpr int64_t wide_per_piece = int64_t{2} * RandomWords::blocks;
constexpr int64_t narrow_per_piece = 2 * wide_per_piece;

// Fills `y` in row-major order. `make(words, first, piece)` writes a whole piece of numbers of
// dtype `made`, so a piece that is partial, strided or to be narrowed goes through a buffer.
template <class Make>
void fill_pieces(const Executor& exec, const RandomSource& source, const Array& y, DType made,
                 const Make& make) {
  Loop loop = loop_over({&y}, 0, y.ndim());
  loop.merge();
  const int64_t size = y.size();
  const int64_t per_piece = int64_t{sizeof(RandomWords)} / itemsize(made);
  const bool contiguous = is_dense(y) && itemsize(made) == itemsize(y.dtype());
  const simd::CopyLoop move = simd::copy_loop(y.dtype(), made);
  run_ranges(exec, "xp::random", ceil_div(size, per_piece),
             task_count(exec, size, default_grain / 2), [&](Range pieces) {
               RandomWords words;
               alignas(64) char staged[sizeof(RandomWords)];
               for (int64_t piece = pieces.begin; piece < pieces.end; ++piece) {
                 const int64_t first = piece * per_piece;
                 simd::random_words(source, 0, piece * RandomWords::blocks, words);
                 if (contiguous && first + per_piece <= size) {
                   make(words, first, bytes_of(y) + first * itemsize(made));
                   continue;
                 }
                 make(words, first, staged);
                 const char* next = staged;
                 walk_runs(loop, first, std::min(first + per_piece, size), [&](const Run& run) {
                   move(bytes_of(y) + run.offset[0] * itemsize(y.dtype()), run.stride[0], next, 1,
                        run.count);
                   next += run.count * itemsize(made);
                 });
               }
             });
}

// Calls `visit(number, bucket)` for the numbers of whole pieces, in order.
template <class Visit>
void for_each_label(const RandomSource& source, Range pieces, int64_t count, int bits,
                    const Visit& visit) {
  RandomWords words;
  for (int64_t piece = pieces.begin; piece < pieces.end; ++piece) {
    simd::random_words(source, bucket_attempt, piece * RandomWords::blocks, words);
    const int64_t first = piece * narrow_per_piece;
    for (int64_t i = 0; i < std::min(narrow_per_piece, count - first); ++i) {
      visit(first + i, bucket_of(static_cast<uint32_t>(words.wide[i / 2] >> (i % 2 * 32)), bits));
    }
  }
}

void shuffle_bucket(const RandomSource& source, int64_t* values, Range bucket) {
  RandomWords words;
  // A block has two words, so the pieces start at an even position.
  for (int64_t first = bucket.begin & ~int64_t{1}; first < bucket.end; first += wide_per_piece) {
    simd::random_words(source, 0, first / 2, words);
    const int64_t end = std::min(first + wide_per_piece, bucket.end);
    for (int64_t position = std::max(first, bucket.begin); position < end; ++position) {
      shuffle_step(source, values, bucket.begin, position, words.wide[position - first]);
    }
  }
}

}  // namespace

void random_reals(const Executor& exec, const RandomSource& source, Distribution distribution,
                  const Array& y) {
  fill_pieces(exec, source, y, y.dtype(),
              [&](const RandomWords& words, int64_t /*first*/, char* piece) {
                simd::random_numbers(distribution, y.dtype(), words, piece);
              });
}

void random_integers(const Executor& exec, const RandomSource& source, IntegerRange range,
                     const Array& y) {
  fill_pieces(exec, source, y, uint64, [&](const RandomWords& words, int64_t first, char* piece) {
    for (int64_t i = 0; i < wide_per_piece; ++i) {
      const uint64_t value = range.draw(source, first + i, words.wide[i]);
      std::memcpy(piece + i * int64_t{sizeof value}, &value, sizeof value);
    }
  });
}

// A counting sort puts the numbers into their buckets, in rising order within each, and tasks then
// shuffle whole buckets (see bucket_bits). The labels are computed twice, which is cheaper than
// storing them.
void random_permutation(const Executor& exec, const RandomSource& source, const Array& y) {
  const int64_t count = y.size();
  const int bits = bucket_bits(count);
  const int64_t buckets = int64_t{1} << bits;
  const int64_t tasks = task_count(exec, count);
  const int64_t pieces = ceil_div(count, narrow_per_piece);
  const Array result = y.dtype() == int64 && is_dense(y) ? y : exec.allocate({count}, int64);
  auto* values = data_of<int64_t>(result);

  const Array counts = exec.allocate({tasks, buckets}, int64);
  const auto cursors = [&](int64_t task) { return data_of<int64_t>(counts) + task * buckets; };
  run_tasks(exec, "xp::randperm::count", tasks, [&](int64_t task) {
    int64_t* own = cursors(task);
    std::fill_n(own, buckets, 0);
    for_each_label(source, share_of(pieces, tasks, task), count, bits,
                   [own](int64_t, int64_t bucket) { ++own[bucket]; });
  });
  int64_t before = 0;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (int64_t task = 0; task < tasks; ++task) {
      const int64_t size = std::exchange(cursors(task)[bucket], before);
      before += size;
    }
  }
  run_tasks(exec, "xp::randperm::place", tasks, [&](int64_t task) {
    for_each_label(source, share_of(pieces, tasks, task), count, bits,
                   [values, count, own = cursors(task)](int64_t number, int64_t bucket) {
                     const int64_t place = own[bucket]++;
                     // There are too many streams for the processor to follow.
                     __builtin_prefetch(values + std::min(place + 8, count - 1));
                     values[place] = number;
                   });
  });
  // The last task's cursors have now reached the end of each bucket.
  const int64_t* ends = cursors(tasks - 1);
  run_ranges(exec, "xp::randperm::shuffle", buckets, tasks, [&](Range range) {
    for (int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      shuffle_bucket(source, values, {bucket == 0 ? 0 : ends[bucket - 1], ends[bucket]});
    }
  });
  kernels::copy(exec, y, result);
}

}  // namespace xp::detail::kernels::host
