// Sizes and layouts on either side of where the device's kernels change their strategy, against
// serial loops. The host's kernels must give the same.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/arrays.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

Tensor serial_layer(const Tensor& a, const Tensor& b, const Tensor& bias) {
  const int64_t rows = a.shape()[1];
  const int64_t inner = a.shape()[2];
  const int64_t columns = b.shape()[2];
  Tensor c(a.dtype(), {a.shape()[0], rows, columns});
  for (int64_t e = 0; e < c.size(); ++e) {
    const int64_t matrix = e / columns / rows;
    long double sum = bias.real(e % columns);
    for (int64_t k = 0; k < inner; ++k)
      sum += a.real(e / columns * inner + k) * b.real((matrix * inner + k) * columns + e % columns);
    c.set_real(e, sum);
  }
  return c;
}

// (matrices, rows, inner, columns): whole and ragged tiles and strips, and sums long enough to
// split.
const Shape product_sizes[] = {{1, 64, 16, 64},   {1, 65, 17, 63}, {1, 130, 9, 16},
                               {1, 16, 8, 129},   {3, 70, 33, 20}, {1, 15, 40, 70},
                               {1, 17, 1100, 18}, {1, 2, 5003, 3}};

TEST(DeviceShapes, ProductsOfEveryLayoutAreExact) {
  Random random(1);
  for (const Shape& size : product_sizes) {
    for (int trial = 0; trial < 4; ++trial) {
      const DType dtype = random.pick(float_dtypes);
      const Tensor a = random.whole_numbers(dtype, {size[0], size[1], size[2]});
      const Tensor b = random.whole_numbers(dtype, {size[0], size[2], size[3]});
      const Tensor expected = serial_layer(a, b, Tensor(dtype, {size[3]}));
      const Array left = upload(a, random);
      const Array right = upload(b, random);
      SCOPED_TRACE(describe(size, left.strides(), right.strides()));
      // Adding 0 turns a -0 into the +0 of the serial sum.
      const Array c =
          size[0] > 1 ? xp::matmul(left, right) : xp::matmul(left(0), right(0))(xp::newaxis);
      EXPECT_TRUE(matches(c + 0, expected));
    }
  }
}

TEST(DeviceShapes, ALayerOnATapeHasTheValueAndGradientOfItsParts) {
  Random random(2);
  for (const Shape& size : product_sizes) {
    const Tensor a = random.whole_numbers(xp::float64, {1, size[1], size[2]});
    const Tensor b = random.whole_numbers(xp::float64, {1, size[2], size[3]});
    const Tensor bias = random.whole_numbers(xp::float64, {size[3]});
    const Tensor sums = serial_layer(a, b, bias);
    // The factor keeps the sums exact, and within the range where silu bends.
    constexpr double shrink = 1.0 / 1024;
    Tensor values = sums;
    Tensor slopes(xp::float64, {size[3]});
    for (int64_t e = 0; e < sums.size(); ++e) {
      const long double z = sums.real(e) * shrink;
      const long double gate = 1 / (1 + std::exp(-z));
      values.set_real(e, z * gate);
      slopes.set_real(e % size[3], slopes.real(e % size[3]) + gate * (1 + z * (1 - gate)));
    }
    SCOPED_TRACE(describe(size));
    xp::Tape tape;
    const Array offsets = tape.leaf(upload(bias) * shrink);
    const Array y =
        xp::linear(upload(a), upload(b)(0) * shrink, offsets, {.activation = xp::Activation::silu});
    tape.backward(xp::sum(y));
    EXPECT_TRUE(is_close(y.detach() + 0, values, 16));
    EXPECT_LT(xp::max(xp::abs(offsets.grad() - upload(slopes))).item<double>(), 1e-12);
  }
}

struct Normalized {
  Tensor y;
  Tensor dx;
};

/// layer_norm of the rows, and the gradient of sum(y * g).
Normalized serial_layer_norm(const Tensor& x, const Tensor& g, double eps) {
  const int64_t length = x.shape()[1];
  Normalized result{x, x};
  for (int64_t first = 0; first < x.size(); first += length) {
    const auto mean_of = [&](const auto& term) {
      long double sum = 0;
      for (int64_t k = first; k < first + length; ++k) sum += term(k);
      return sum / length;
    };
    const long double mean = mean_of([&](int64_t k) { return x.real(k); });
    const long double size =
        std::sqrt(mean_of([&](int64_t k) { return std::pow(x.real(k) - mean, 2); }) + eps);
    const auto y = [&](int64_t k) { return (x.real(k) - mean) / size; };
    const long double level = mean_of([&](int64_t k) { return g.real(k); });
    const long double along = mean_of([&](int64_t k) { return g.real(k) * y(k); });
    for (int64_t k = first; k < first + length; ++k) {
      result.y.set_real(k, y(k));
      result.dx.set_real(k, (g.real(k) - level - y(k) * along) / size);
    }
  }
  return result;
}

TEST(DeviceShapes, LayerNormTakesShortLongAndInterleavedRows) {
  Random random(3);
  for (const Shape& shape : {Shape{1, 1}, {70, 3}, {9, 33}, {8200, 3}, {3, 2047}, {3, 2048}}) {
    const Tensor x = random.reals(xp::float64, shape, -2, 3);
    const Tensor g = random.reals(xp::float64, shape, -1, 1);
    const Normalized expected = serial_layer_norm(x, g, 0.25);
    for (const Strides& strides : {row_major(shape), column_major(shape), random.strides(shape)}) {
      SCOPED_TRACE(describe(shape, strides));
      xp::Tape tape;
      const Array leaf = tape.leaf(upload(x, strides));
      const Array y = xp::layer_norm(leaf, {.eps = 0.25});
      tape.backward(y, upload(g, random));
      EXPECT_LT(xp::max(xp::abs(y.detach() - upload(expected.y))).item<double>(), 1e-13);
      EXPECT_LT(xp::max(xp::abs(leaf.grad() - upload(expected.dx))).item<double>(), 1e-13);
    }
  }
}

TEST(DeviceShapes, ArgsortIsStableInLinesOfAnyLength) {
  Random random(4);
  for (const Shape& shape :
       {Shape{3, 256}, {1, 257}, {5, 1024}, {3, 1025}, {1, 70001}, {2, 16384}, {2, 16385}}) {
    const int64_t length = shape[1];
    Tensor x = random.indices(xp::int64, shape, random.one_in(2) ? 7 : length);
    // Both signs, and differences in the highest bits and the lowest.
    for (int64_t e = 0; e < x.size(); ++e)
      x.set_real(e, x.real(e) + random.between(-1, 1) * (int64_t{1} << 62));
    for (const bool descending : {false, true}) {
      Tensor expected(xp::int64, shape);
      for (int64_t first = 0; first < x.size(); first += length) {
        std::vector<std::pair<long double, int64_t>> line;
        line.reserve(static_cast<std::size_t>(length));
        for (int64_t k = 0; k < length; ++k)
          line.emplace_back(descending ? -x.real(first + k) : x.real(first + k), k);
        std::ranges::sort(line);
        for (int64_t k = 0; k < length; ++k) expected.set_real(first + k, line[k].second);
      }
      EXPECT_TRUE(matches(xp::argsort(upload(x, random), {.descending = descending}), expected))
          << shape;
    }
  }
}

// Many threads at once on the bytes of a few words, in a window that starts and ends inside a word.
TEST(DeviceShapes, SmallIntegersAreCombinedWithoutTouchingTheirNeighbours) {
  Random random(5);
  for (const DType dtype : {xp::int8, xp::uint8, xp::int16, xp::uint16}) {
    const Tensor indices = random.indices(xp::int32, {40000}, 9);
    const Tensor values = random.whole_numbers(dtype, {40000});
    const Tensor start = random.whole_numbers(dtype, {12});
    Tensor sums = start;
    Tensor largest = start;
    Tensor smallest = start;
    for (int64_t k = 0; k < indices.size(); ++k) {
      const auto slot = static_cast<int64_t>(indices.real(k)) + 1;
      sums.set_real(slot, sums.real(slot) + values.real(k));
      largest.set_real(slot, std::max(largest.real(slot), values.real(k)));
      smallest.set_real(slot, std::min(smallest.real(slot), values.real(k)));
    }
    const Array tables[] = {upload(start), upload(start), upload(start)};
    xp::add_at(tables[0](xp::slice(1, 10)), upload(indices), upload(values));
    xp::maximum_at(tables[1](xp::slice(1, 10)), upload(indices), upload(values));
    xp::minimum_at(tables[2](xp::slice(1, 10)), upload(indices), upload(values));
    EXPECT_TRUE(matches(tables[0], sums)) << dtype;
    EXPECT_TRUE(matches(tables[1], largest)) << dtype;
    EXPECT_TRUE(matches(tables[2], smallest)) << dtype;
  }
}

TEST(DeviceShapes, ManyUpdatesOfASmallTableAreSummedInScratch) {
  Random random(6);
  const Tensor indices = random.indices(xp::int32, {150001}, 37);
  const Tensor values = random.whole_numbers(xp::float64, {150001});
  Tensor sums(xp::float64, {37});
  for (int64_t k = 0; k < indices.size(); ++k) {
    const auto slot = static_cast<int64_t>(indices.real(k));
    sums.set_real(slot, sums.real(slot) + values.real(k));
  }
  const Array table = zeros_of(xp::float64, {37});
  const Trace trace = record([&] { xp::add_at(table, upload(indices), upload(values)); });
  EXPECT_TRUE(matches(table, sums));
  EXPECT_EQ(std::ranges::count(trace.kernels, "xp::scatter::scratch", &Trace::Kernel::label),
            uses_device_kernels() ? 1 : 0);
}

TEST(DeviceShapes, AComplexScalarIsScatteredWithBothItsParts) {
  for (const bool deterministic : {false, true}) {
    const Array x = zeros_of(xp::complex128, {3, 2});
    xp::add_at(x, ints({2, 0, 2}), std::complex(1.0, -2.0), {.deterministic = deterministic});
    EXPECT_TRUE(has_values(xp::real(x), {1, 1, 0, 0, 2, 2}));
    EXPECT_TRUE(has_values(xp::imag(x), {-2, -2, 0, 0, -4, -4}));
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
