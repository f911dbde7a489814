#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "support/tensor.hpp"

namespace xp_test {

/// Seeded test inputs, the same with every standard library.
class Random {
 public:
  explicit Random(int64_t seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  /// Both ends are included.
  int64_t between(int64_t low, int64_t high);
  /// In [0, count).
  int below(int count) { return static_cast<int>(between(0, count - 1)); }
  bool one_in(int count) { return below(count) == 0; }

  template <class T, std::size_t N>
  T pick(const std::array<T, N>& choices) {
    return choices[static_cast<std::size_t>(below(static_cast<int>(N)))];
  }

  /// A few hundred elements at most, and sometimes none.
  Shape shape(int rank);
  /// Row-major, column-major, or permuted with gaps and reversed axes. No two elements overlap.
  Strides strides(const Shape& extents);
  /// `dtype` itself half of the time, else any dtype that widens to it.
  DType narrower(DType dtype);

  /// Small whole numbers, whose sums are exact in any order.
  Tensor whole_numbers(DType dtype, const Shape& extents);
  Tensor reals(DType dtype, const Shape& extents, double low, double high);
  /// Valid in `mode` for an axis of `extent`, which must be positive.
  Tensor indices(DType dtype, const Shape& extents, int64_t extent,
                 xp::Indices mode = xp::Indices::unchecked);

 private:
  std::mt19937_64 engine_;
};

}  // namespace xp_test
