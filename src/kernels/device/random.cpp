// This file draws random numbers on a device, with a thread for each pack of floats, or for each
// Philox block of integers. A number's word depends on its row-major position alone, as it does on
// the host. A permutation sorts the numbers by bucket, and then gives each bucket a thread to
// shuffle it.

#include "kernels/device/packs.hpp"

#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels::device {
namespace {

Walker<1> in_row_major_order(const Array& y) {
  Loop loop = loop_over({&y}, 0, y.ndim());
  loop.merge();
  return Walker<1>(loop);
}

template <class T>
struct RandomReals {
  static constexpr bool single = sizeof(T) == 4;

  Walker<1> walker;
  RandomSource source;
  T* y;
  int64_t size;
  Distribution distribution;
  bool stores_packs;

  // Turns two words into two uniform numbers, or two normal ones by the Box-Muller transform. It
  // must use the same bits of each word as simd/random.cpp does.
  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION void append_pair(Pack<T>& numbers, Word first, Word second) const {
    constexpr T unit = single ? T(0x1p-24) : T(0x1p-53);
    constexpr int dropped = single ? 8 : 11;
    T a = static_cast<T>(first >> dropped) * unit;
    T b = static_cast<T>(second >> dropped) * unit;
    if (distribution == Distribution::normal) {
      const T open_unit =
          (static_cast<T>(first >> 1) + T(0.5)) * (single ? T(0x1p-31) : T(0x1p-63));
      const T radius = Kokkos::sqrt(Kokkos::abs(2 * Kokkos::log(open_unit)));
      const T angle = b * (2 * Kokkos::numbers::pi_v<T>);
      a = radius * Kokkos::cos(angle);
      b = radius * Kokkos::sin(angle);
    }
    numbers.append(a);
    numbers.append(b);
  }

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    Pack<T> numbers{};
    if constexpr (single) {
      const RandomBlock block = source.block(thread);
      append_pair(numbers, block.word[0], block.word[1]);
      append_pair(numbers, block.word[2], block.word[3]);
    } else {
      for (int64_t number = 2 * thread; number < 2 * thread + 2; ++number) {
        const RandomBlock block = source.block(number);
        append_pair(numbers, block.wide(false), block.wide(true));
      }
    }
    const int64_t first = thread * pack_size;
    if (stores_packs && first + pack_size <= size) {
      reinterpret_cast<Pack<T>*>(y)[thread] = numbers;
      return;
    }
    for (int64_t position = first; position < Kokkos::min(first + pack_size, size); ++position)
      y[walker(position).offset[0]] = numbers.take_first();
  }
};

template <class T>
struct RandomIntegers {
  Walker<1> walker;
  RandomSource source;
  IntegerRange range;
  T* y;
  int64_t size;

  KOKKOS_FUNCTION void operator()(int64_t number) const {
    const RandomBlock block = source.block(number);
    for (int64_t position = 2 * number; position < Kokkos::min(2 * number + 2, size); ++position) {
      y[walker(position).offset[0]] =
          cast<T>(range.draw(source, position, block.wide((position & 1) != 0)));
    }
  }
};

struct LabelBuckets {
  RandomSource source;
  int bits;
  int64_t* buckets;
  int64_t* numbers;

  KOKKOS_FUNCTION void operator()(int64_t number) const {
    const uint64_t pair = source.wide(number >> 1, bucket_attempt);
    buckets[number] = bucket_of(static_cast<uint32_t>(pair >> ((number & 1) * 32)), bits);
    numbers[number] = number;
  }
};

struct ShuffleBuckets {
  RandomSource source;
  const int64_t* offsets;
  int64_t* values;

  KOKKOS_FUNCTION void operator()(int64_t bucket) const {
    const int64_t first = offsets[bucket];
    const int64_t end = offsets[bucket + 1];
    for (int64_t position = first; position < end; ++position)
      shuffle_step(source, values, first, position, source.wide(position));
  }
};

}  // namespace

void random_reals(const Executor& exec, const RandomSource& source, Distribution distribution,
                  const Array& y) {
  visit_float(y.dtype(), [&]<class T>(T) {
    const bool stores_packs = is_dense(y) && aligns_packs(data_of<T>(y));
    launch_on_device(exec, "xp::random", ceil_div(y.size(), pack_size),
                     RandomReals<T>{in_row_major_order(y), source, data_of<T>(y), y.size(),
                                    distribution, stores_packs});
  });
}

void random_integers(const Executor& exec, const RandomSource& source, IntegerRange range,
                     const Array& y) {
  visit_size(y.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      launch_on_device(
          exec, "xp::random", ceil_div(y.size(), 2),
          RandomIntegers<T>{in_row_major_order(y), source, range, data_of<T>(y), y.size()});
    }
  });
}

void random_permutation(const Executor& exec, const RandomSource& source, const Array& y) {
  const int bits = bucket_bits(y.size());
  const int64_t buckets = int64_t{1} << bits;
  SortedIndex pairs{exec.allocate(y.shape(), int64), exec.allocate(y.shape(), int64)};
  launch_on_device(exec, "xp::randperm::label", y.size(),
                   LabelBuckets{source, bits, data_of<int64_t>(pairs.targets),
                                data_of<int64_t>(pairs.positions)});
  pairs = sort_pairs(exec, pairs, buckets - 1);
  const Array offsets = offsets_of_segments(exec, pairs.targets, buckets);
  launch_on_device(
      exec, "xp::randperm::shuffle", buckets,
      ShuffleBuckets{source, data_of<int64_t>(offsets), data_of<int64_t>(pairs.positions)});
  kernels::copy(exec, y, pairs.positions);
}

}  // namespace xp::detail::kernels::device
