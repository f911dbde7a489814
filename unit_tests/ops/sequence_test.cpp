// arange, range, linspace and logspace.

#include <gmock/gmock.h>

#include <complex>
#include <cstdint>
#include <limits>

#include "support/arrays.hpp"
#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Arange, TakesEveryForm) {
  const auto typed = xp::arange<int64_t>(2, 11, 3);
  static_assert(is_managed_view<decltype(typed), int64_t*>);
  EXPECT_TRUE(has_values(typed, {2, 5, 8}));
  EXPECT_TRUE(matches(xp::arange(3), Tensor(xp::int64, {3}, {0, 1, 2})));
  EXPECT_TRUE(matches(xp::arange(Exec(), -1, 1), Tensor(xp::int64, {2}, {-1, 0})));
  EXPECT_TRUE(matches(xp::arange(2.5), Tensor(xp::float64, {3}, {0, 1, 2})));
  EXPECT_TRUE(matches(xp::arange(1, 0, -0.5), Tensor(xp::float64, {2}, {1, 0.5})));
  EXPECT_TRUE(matches(xp::arange(2.5, {.dtype = xp::int8}), Tensor(xp::int8, {3}, {0, 1, 2})));
}

TEST(Arange, MatchesAPlainLoopAsDoesRange) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const DType dtype = random.one_in(4) ? random.pick(float_dtypes) : random.pick(index_dtypes);
    const int64_t least = xp::detail::is_unsigned(dtype) ? 0 : -20;
    const int64_t start = random.between(least, 20);
    const int64_t stop = random.between(least, 20);
    const int64_t size = random.between(1, 5);
    const int64_t step = random.one_in(2) ? size : -size;
    Values values;
    int64_t next = start;
    for (; step > 0 ? next < stop : next > stop; next += step) {
      values.push_back(static_cast<long double>(next));
    }
    const Tensor expected(dtype, {values.size()}, values);
    EXPECT_TRUE(matches(xp::arange(start, stop, step, {.dtype = dtype}), expected));
    const Array y = dirty_out(expected, random);
    xp::arange(start, stop, step, xp::out(y));
    EXPECT_TRUE(was_written(y, expected));

    if (next == stop) values.push_back(static_cast<long double>(next));
    EXPECT_TRUE(has_values(xp::range(start, stop, step, {.dtype = dtype}), values));
  }
}

TEST(Arange, IntegerLengthsAndElementsAreExact) {
  constexpr int64_t step = 10'000'000'000'000'000;
  EXPECT_TRUE(matches(xp::arange(0, 100 * step + 1, step), progression(xp::int64, 101, 0, 1e16L)));
  EXPECT_EQ(xp::arange(0, 100 * step, step).size(), 100);
  EXPECT_EQ(xp::arange(0, 100 * step + 1, step, {.dtype = xp::float64}).size(), 101);
  EXPECT_TRUE(has_values(xp::arange(least_int64, most_int64, most_int64),
                         {lowest(xp::int64), -1, highest(xp::int64) - 1}));
  EXPECT_TRUE(
      has_values(xp::arange(most_int64, least_int64, least_int64), {highest(xp::int64), -1}));
  EXPECT_TRUE(has_values(xp::arange(most_uint64, most_uint64 - 2, -1, {.dtype = xp::uint64}),
                         {highest(xp::uint64), highest(xp::uint64) - 1}));
  EXPECT_TRUE(
      matches(xp::arange(-128, 128, {.dtype = xp::int8}), progression(xp::int8, 256, -128, 1)));
}

TEST(Arange, DoesNotAccumulateError) {
  EXPECT_TRUE(matches(xp::arange(-7, 299993, 3), progression(xp::int64, 100000, -7, 3)));
  // Adding 0.25 to a float of 2^24 changes nothing.
  EXPECT_TRUE(matches(xp::arange(0x1p24, 0x1p24 + 25000, 0.25, {.dtype = xp::float32}),
                      progression(xp::float32, 100000, 0x1p24L, 0.25)));
  EXPECT_EQ(download(xp::arange(0, 10000, 0.1)).real(99990), 9999);
}

TEST(Arange, FloatLengthsAreNumPys) {
  EXPECT_EQ(xp::arange(0, 1, 0.1).size(), 10);
  EXPECT_EQ(xp::arange(1, 1.3, 0.1).size(), 4);
  EXPECT_EQ(xp::arange(0, 1e-300, 1e300).size(), 1);
  EXPECT_EQ(xp::arange(1.5, 1.5).size(), 0);
  EXPECT_EQ(xp::arange(0, -1e300, 1e-300).size(), 0);
}

TEST(Arange, SpansEndsFurtherApartThanTheLargestDouble) {
  EXPECT_TRUE(has_values(xp::arange(-0x1.8p1023, 0x1.8p1023, 0x1p1023),
                         {-0x1.8p1023, -0x1p1022, 0x1p1022}));
}

TEST(Arange, RefusesWhatItCannotMake) {
  EXPECT_THAT([] { xp::arange(0, 5, 0); }, says("xp::arange: step must not be 0"));
  EXPECT_THAT([] { xp::arange(129, {.dtype = xp::int8}); }, says("128 does not fit int8"));
  EXPECT_THROW(xp::arange(0, 0, -0.0), xp::ValueError);
  EXPECT_THROW(xp::arange(least_int64, most_int64), xp::ValueError);
  EXPECT_THROW(xp::arange(most_int64), xp::ValueError);
  EXPECT_THROW(xp::arange(0, 1e300, 1e-300), xp::ValueError);
  EXPECT_THROW(xp::arange(double_infinity), xp::ValueError);
  EXPECT_THROW(xp::arange(0, 1, double_nan), xp::ValueError);
  EXPECT_THROW(xp::arange(-1, 2, {.dtype = xp::uint8}), xp::ValueError);
  EXPECT_THROW(xp::arange(0.5, 3, {.dtype = xp::int32}), xp::ValueError);
  EXPECT_THROW(xp::arange(0, 3, 0.5, {.dtype = xp::int32}), xp::ValueError);
  EXPECT_THROW(xp::arange(0, 1e40, 1e39, {.dtype = xp::float32}), xp::ValueError);
  EXPECT_THROW(xp::arange(2, {.dtype = xp::bool_}), xp::TypeError);
  EXPECT_THROW(xp::arange(2, {.dtype = xp::complex64}), xp::TypeError);
  EXPECT_THROW(xp::arange(std::complex(2.0, 1.0)), xp::TypeError);
}

TEST(Range, IncludesAnEndThatAStepLandsOn) {
  const auto typed = xp::range<double>(0, 1, 0.5);
  static_assert(is_managed_view<decltype(typed), double*>);
  EXPECT_TRUE(has_values(typed, {0, 0.5, 1}));
  EXPECT_TRUE(matches(xp::range(2, 2), Tensor(xp::int64, {1}, {2})));
  EXPECT_TRUE(has_values(xp::range(0, 1.2, 0.5), {0, 0.5, 1}));
  EXPECT_TRUE(has_values(xp::range(0, 0.3, 0.1), {0, 0.1, 0.2, 0.3}, 1));
  EXPECT_TRUE(has_values(xp::range(most_int64 - 1, most_int64),
                         {highest(xp::int64) - 1, highest(xp::int64)}));
  EXPECT_THROW(xp::range(0, 128, {.dtype = xp::int8}), xp::ValueError);
  EXPECT_THROW(xp::range(0, most_int64), xp::ValueError);
  EXPECT_THROW(xp::range(0, 1, 0), xp::ValueError);
}

TEST(Range, IncludesTheEndWithAStepInSinglePrecision) {
  EXPECT_EQ(xp::range(0.0F, 1.0F, 0.1F, {.dtype = xp::float32}).size(), 11);
}

TEST(Linspace, SpacesEvenly) {
  const auto typed = xp::linspace<double>(0, 1, 5);
  static_assert(is_managed_view<decltype(typed), double*>);
  EXPECT_TRUE(has_values(typed, {0, 0.25, 0.5, 0.75, 1}));
  EXPECT_TRUE(has_values(xp::linspace(Exec(), 1, 0, 4, {.endpoint = false}), {1, 0.75, 0.5, 0.25}));
  EXPECT_TRUE(has_values(xp::linspace(1, 10, 1), {1}));
  EXPECT_TRUE(has_values(xp::linspace(1, 10, 0), {}));
  EXPECT_TRUE(has_values(xp::linspace(3, 3, 3), {3, 3, 3}));
  EXPECT_TRUE(matches(xp::linspace(0, 1, 65537, {.dtype = xp::float32}),
                      progression(xp::float32, 65537, 0, 0x1p-16L)));
}

TEST(Linspace, HasBothEndsExact) {
  EXPECT_EQ(download(xp::linspace(0, 99.78730976641236, 100)).real(99), 99.78730976641236);
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const DType dtype = random.pick(float_dtypes);
    const Tensor ends = random.reals(dtype, {2}, -1000, 1000);
    const int64_t count = random.between(2, 200);
    const Tensor y =
        download(xp::linspace(static_cast<double>(ends.real(0)), static_cast<double>(ends.real(1)),
                              count, {.dtype = dtype}));
    EXPECT_EQ(y.real(0), ends.real(0));
    EXPECT_EQ(y.real(count - 1), ends.real(1));
  }
}

// A fused multiply-add would leave 5.6e-17 where NumPy has 0.
TEST(Linspace, RoundsAlikeOnEveryBackEnd) {
  EXPECT_EQ(download(xp::linspace(-1, 1, 11)).real(5), 0);
  EXPECT_EQ(download(xp::arange(-1, 1, 0.1)).real(10), 0);
}

TEST(Linspace, DoesNotOverflowBetweenFiniteEnds) {
  EXPECT_TRUE(has_values(xp::linspace(-most_double, most_double, 2), {-most_double, most_double}));
  EXPECT_TRUE(has_values(xp::linspace(-most_double, most_double, 5),
                         {-most_double, -most_double / 2, 0, most_double / 2, most_double}, 2));
  constexpr float most = std::numeric_limits<float>::max();
  EXPECT_TRUE(has_values(xp::linspace(most, -most, 3, {.dtype = xp::float32}), {most, 0, -most}));
}

TEST(Linspace, TakesComplexEnds) {
  Random random(1);
  for (const DType dtype : {xp::complex64, xp::complex128}) {
    Tensor expected(dtype, {3});
    expected.set(0, {1, 4});
    expected.set(1, {2, 2});
    expected.set(2, {3, 0});
    const Array y = reversed(dirty_out(expected, random));
    xp::linspace(std::complex(1.0, 4.0), 3, 3, xp::out(y));
    EXPECT_TRUE(was_written(y, expected));
  }
  EXPECT_EQ(xp::linspace(0, std::complex(0.0, 1.0), 2).dtype(), xp::complex128);
}

TEST(Linspace, RefusesWhatItCannotMake) {
  EXPECT_THAT([] { xp::linspace(0, 4, 5, {.dtype = xp::int32}); },
              ThrowsMessage<xp::TypeError>(HasSubstr("int32")));
  EXPECT_THROW(xp::linspace(0, double_infinity, 5), xp::ValueError);
  EXPECT_THROW(xp::linspace(double_nan, 1, 5), xp::ValueError);
  EXPECT_THROW(xp::linspace(0, 1e39, 5, {.dtype = xp::float32}), xp::ValueError);
}

TEST(Logspace, RaisesTheBaseToEvenlySpacedPowers) {
  const auto typed = xp::logspace<double>(-1, 2, 4);
  static_assert(is_managed_view<decltype(typed), double*>);
  EXPECT_TRUE(has_values(typed, {0.1, 1, 10, 100}, 2));
  EXPECT_TRUE(has_values(xp::logspace(Exec(), 0, 1, 3, {.dtype = xp::float32, .base = 2}),
                         {1, 1.4142135623730951, 2}, 1));
  EXPECT_TRUE(has_values(xp::logspace(0, 400, 2, {.endpoint = false}), {1, 1e200}, 2));
  EXPECT_TRUE(has_values(xp::logspace(2, 400, 1), {100}, 2));
  EXPECT_TRUE(has_values(xp::logspace(0, 1, 0), {}));
}

TEST(Logspace, RefusesWhatItCannotMake) {
  EXPECT_THROW(xp::logspace(0, 2, 3, {.dtype = xp::int64}), xp::TypeError);
  EXPECT_THROW(xp::logspace(0, 309, 3), xp::ValueError);
  EXPECT_THROW(xp::logspace(39, 0, 3, {.dtype = xp::float32}), xp::ValueError);
  EXPECT_THROW(xp::logspace(0, 1, 3, {.base = -2}), xp::ValueError);
  EXPECT_THROW(xp::logspace(0, double_nan, 3), xp::ValueError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
