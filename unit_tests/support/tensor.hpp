#pragma once

// Host data with a run-time dtype and rank: the inputs and the expected values of tests.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "xp/options.hpp"

namespace xp_test {

using std::int64_t;
using xp::DType;
using xp::Shape;
using xp::Strides;

/// A long double holds every 64-bit integer exactly.
using Values = std::vector<long double>;

inline constexpr long double infinity = std::numeric_limits<long double>::infinity();
inline constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();

inline constexpr std::array all_dtypes{
    xp::bool_,  xp::int8,   xp::int16,   xp::int32,   xp::int64,     xp::uint8,     xp::uint16,
    xp::uint32, xp::uint64, xp::float32, xp::float64, xp::complex64, xp::complex128};
inline constexpr std::array index_dtypes{xp::int8,  xp::int16,  xp::int32,  xp::int64,
                                         xp::uint8, xp::uint16, xp::uint32, xp::uint64};
inline constexpr std::array float_dtypes{xp::float32, xp::float64};
inline constexpr std::array index_modes{xp::Indices::wrap, xp::Indices::skip_negative,
                                        xp::Indices::unchecked};

struct Number {
  long double real = 0;
  long double imag = 0;
};

/// Elements in row-major order, addressed by their position in that order.
class Tensor {
 public:
  /// Zeros, unless `values` gives every element.
  Tensor(DType dtype, const Shape& shape, const Values& values = {});

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }

  Number get(int64_t position) const;
  long double real(int64_t position) const { return get(position).real; }
  /// Floats round, integers wrap, and a bool is true unless the value is 0.
  void set(int64_t position, Number value);
  void set_real(int64_t position, long double value) { set(position, {value, 0}); }

  const std::vector<unsigned char>& bytes() const { return bytes_; }

  /// Copies the elements to and from strided memory whose element (0, ..., 0) is at `origin`.
  void store(unsigned char* origin, const Strides& strides) const;
  void load(const unsigned char* origin, const Strides& strides);

 private:
  DType dtype_;
  Shape shape_;
  int64_t size_;
  std::vector<unsigned char> bytes_;
};

/// A vector of `count` elements, `step` apart.
Tensor progression(DType dtype, int64_t count, long double start, long double step);

/// Infinite for floating dtypes.
long double lowest(DType dtype);
long double highest(DType dtype);

/// The product of the extents of the axes in [first, last).
int64_t product(const Shape& shape, int first, int last);
Shape with_extent(Shape shape, int axis, int64_t extent);
Strides row_major(const Shape& shape);
Strides column_major(const Shape& shape);
/// The offset of each element, in row-major order.
std::vector<int64_t> element_offsets(const Shape& shape, const Strides& strides);

/// The same dtype, shape and values. A NaN equals any NaN, and -0 differs from +0.
testing::AssertionResult same_tensor(const Tensor& actual, const Tensor& expected);
/// The same float dtype and shape, and values at most `ulps` units in the last place apart.
testing::AssertionResult close_tensor(const Tensor& actual, const Tensor& expected, int ulps);

}  // namespace xp_test
