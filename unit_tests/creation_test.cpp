// The creation functions, the precision policy and as_strided.

#include <gmock/gmock.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <thread>
#include <type_traits>
#include <vector>

#include "support/arrays.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using HostExec = Kokkos::DefaultHostExecutionSpace;
using LeftMatrix = Kokkos::View<double**, Kokkos::LayoutLeft>;

constexpr int64_t least_int64 = std::numeric_limits<int64_t>::min();
constexpr int64_t most_int64 = std::numeric_limits<int64_t>::max();
constexpr std::uint64_t most_uint64 = std::numeric_limits<std::uint64_t>::max();
constexpr double most_double = std::numeric_limits<double>::max();
constexpr double double_infinity = std::numeric_limits<double>::infinity();
constexpr double double_nan = std::numeric_limits<double>::quiet_NaN();

constexpr int64_t two_to(int power) { return int64_t{1} << power; }

auto says(const char* words) { return ThrowsMessage<xp::ValueError>(HasSubstr(words)); }

Tensor constant(DType dtype, const Shape& shape, long double value) {
  Tensor expected(dtype, shape);
  for (int64_t i = 0; i < expected.size(); ++i) expected.set_real(i, value);
  return expected;
}

Tensor progression(DType dtype, int64_t count, long double start, long double step) {
  Tensor expected(dtype, {count});
  for (int64_t i = 0; i < count; ++i) {
    expected.set_real(i, start + static_cast<long double>(i) * step);
  }
  return expected;
}

Tensor diagonal(DType dtype, int64_t rows, int64_t columns, int64_t k) {
  Tensor expected(dtype, {rows, columns});
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (i % columns - i / columns == k) expected.set_real(i, 1);
  }
  return expected;
}

TEST(Creation, ATypedCallReturnsAViewInTheDefaultLayout) {
  const std::size_t n = 4;
  const auto z = xp::zeros<double>(n, 3);
  const auto o = xp::ones<double>({n, 3});
  const auto e = xp::empty<double>(Exec(), n, 3);
  const auto f = xp::full<double>({n, 3}, 1.5);
  const auto line = xp::full<double>(n, -2);
  const auto lone = xp::ones<double>({});
  static_assert(is_managed_view<decltype(z), double**>);
  static_assert(is_managed_view<decltype(o), double**>);
  static_assert(is_managed_view<decltype(e), double**>);
  static_assert(is_managed_view<decltype(f), double**>);
  static_assert(is_managed_view<decltype(line), double*>);
  static_assert(is_managed_view<decltype(lone), double>);
  EXPECT_TRUE(matches(z, constant(xp::float64, {4, 3}, 0)));
  EXPECT_TRUE(matches(o, constant(xp::float64, {4, 3}, 1)));
  EXPECT_EQ(Array(e).shape(), (Shape{4, 3}));
  EXPECT_TRUE(matches(f, constant(xp::float64, {4, 3}, 1.5)));
  EXPECT_TRUE(matches(line, constant(xp::float64, {4}, -2)));
  EXPECT_TRUE(matches(lone, constant(xp::float64, {}, 1)));
}

TEST(Creation, AnUntypedCallReturnsAnArrayForEveryFormOfShape) {
  const Tensor expected = constant(xp::float64, {2, 3}, 1);
  const auto braced = xp::ones({std::uint8_t{2}, int64_t{3}});
  static_assert(std::is_same_v<decltype(braced), const Array>);
  EXPECT_TRUE(matches(braced, expected));
  EXPECT_EQ(braced.strides(), (Strides{3, 1}));
  EXPECT_TRUE(matches(xp::ones(2, 3), expected));
  EXPECT_TRUE(matches(xp::ones(Shape{2, 3}), expected));
  EXPECT_TRUE(matches(xp::ones(std::vector<std::size_t>{2, 3}), expected));
  EXPECT_TRUE(matches(xp::ones(Exec(), {2, 3}), expected));
  EXPECT_TRUE(matches(xp::full(Exec(), Shape{2, 3}, 1.0), expected));
  EXPECT_TRUE(matches(xp::ones({}), constant(xp::float64, {}, 1)));
  EXPECT_TRUE(matches(xp::zeros({3, 0}), Tensor(xp::float64, {3, 0})));
  EXPECT_EQ(xp::empty({2, 3}).shape(), expected.shape());
}

TEST(Creation, TheInstancePicksTheMemorySpace) {
  const auto typed = xp::ones<double>(HostExec(), 2);
  static_assert(std::is_same_v<decltype(typed)::memory_space, Kokkos::HostSpace>);
  EXPECT_TRUE(has_values(typed, {1, 1}));
  EXPECT_EQ(xp::zeros({2}).space(), doubles({0}).space());

  const Array on_host = xp::zeros(HostExec(), {2});
  EXPECT_EQ(on_host.space(), xp::Space::host);
  EXPECT_EQ(xp::ones_like(on_host).space(), xp::Space::host);
  const xp::Scope scope{HostExec()};
  EXPECT_EQ(xp::arange(3).space(), xp::Space::host);
}

TEST(Creation, FillsEveryDtypeRankAndLayout) {
  for (int seed = 0; seed < 130; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const DType dtype = all_dtypes[static_cast<std::size_t>(seed) % all_dtypes.size()];
    const Shape shape = seed < 4 ? Shape{701, 3, 41} : random.shape(seed % 9);
    const int value = dtype == xp::bool_ ? 1 : 7;
    const Tensor expected = constant(dtype, shape, value);
    // In this order, so that zeros gets memory that the pool has seen filled.
    EXPECT_TRUE(matches(xp::full(shape, value, {.dtype = dtype}), expected));
    EXPECT_TRUE(matches(xp::ones(shape, {.dtype = dtype}), constant(dtype, shape, 1)));
    EXPECT_TRUE(matches(xp::zeros(shape, {.dtype = dtype}), Tensor(dtype, shape)));
    EXPECT_EQ(xp::empty(shape, {.dtype = dtype}).dtype(), dtype);

    const Array y = dirty_out(expected, random);
    xp::full(shape, value, xp::out(y));
    EXPECT_TRUE(was_written(y, expected));
    xp::zeros(shape, xp::out(y));
    EXPECT_TRUE(was_written(y, Tensor(dtype, shape)));
  }
}

TEST(Creation, WritesIntoOutAndReturnsIt) {
  const auto y = vector_of<double>({5, 5, 5});
  EXPECT_EQ(xp::zeros<double>(3, xp::out(y)).data(), y.data());
  EXPECT_TRUE(has_values(y, {0, 0, 0}));
  EXPECT_TRUE(has_values(xp::ones(Exec(), {3}, xp::out(y)), {1, 1, 1}));
  EXPECT_TRUE(has_values(xp::full_like(y, 4, xp::out(y)), {4, 4, 4}));
  EXPECT_TRUE(has_values(xp::arange(3, xp::out(y)), {0, 1, 2}));
  EXPECT_TRUE(has_values(xp::range(Exec(), 1, 3, xp::out(y)), {1, 2, 3}));
  EXPECT_TRUE(has_values(xp::linspace(0, 6, 3, xp::out(y), {.endpoint = false}), {0, 2, 4}));
  EXPECT_TRUE(has_values(xp::logspace(0, 2, 3, xp::out(y)), {1, 10, 100}, 2));
}

TEST(Creation, RefusesAnOutThatDoesNotSuit) {
  const Array y = doubles({5, 5, 5});
  EXPECT_THROW(xp::zeros({4}, xp::out(y)), xp::ShapeError);
  EXPECT_THROW(xp::arange(2, xp::out(y)), xp::ShapeError);
  EXPECT_THROW(xp::zeros({3}, xp::out(y), {.dtype = xp::float32}), xp::TypeError);
  EXPECT_THROW(xp::zeros({3}, xp::out(read_only(y))), xp::ValueError);
  EXPECT_THROW(xp::zeros({2, 3}, xp::out(broadcast(y, {2, 3}))), xp::ValueError);
  EXPECT_TRUE(has_values(y, {5, 5, 5}));
}

TEST(Creation, RefusesADtypeThatContradictsTheType) {
  EXPECT_THROW(xp::zeros<double>({2}, {.dtype = xp::float32}), xp::TypeError);
  EXPECT_TRUE(has_values(xp::zeros<double>({2}, {.dtype = xp::float64}), {0, 0}));
}

TEST(Creation, RefusesBadShapesBeforeAllocating) {
  xp::release_cached_memory();
  const Trace trace = record([] {
    EXPECT_THAT([] { xp::zeros({2, -1}); }, says("xp::zeros: the shape (2, -1) has a negative"));
    EXPECT_THAT([] { xp::ones({two_to(32), two_to(32)}); }, says("overflows"));
    EXPECT_THROW(xp::zeros<double>(-1), xp::ValueError);
    EXPECT_THROW(xp::empty({0, -1}), xp::ValueError);
    EXPECT_THROW(xp::empty({two_to(61)}), xp::ValueError);
    EXPECT_THROW(xp::empty({most_uint64}), xp::ValueError);
    EXPECT_THROW(xp::eye(-1), xp::ValueError);
    EXPECT_THROW(xp::eye(two_to(32)), xp::ValueError);
    EXPECT_THROW(xp::linspace(0, 1, -1), xp::ValueError);
    EXPECT_THROW(xp::logspace(0, 1, -1), xp::ValueError);
    EXPECT_THROW(xp::zeros(std::vector<int>(9, 1)), xp::ShapeError);
  });
  EXPECT_TRUE(trace.allocations.empty());
}

TEST(Creation, RefusesASizeBeyondMemory) {
  EXPECT_THAT([] { xp::zeros({two_to(50)}); }, says("xp::zeros: cannot allocate 9007199254740992"));
  EXPECT_THROW(xp::zeros<double>(two_to(50)), xp::ValueError);
  EXPECT_THROW(xp::empty({two_to(25), two_to(25)}), xp::ValueError);
  EXPECT_THROW(xp::empty_strided({2}, {two_to(50)}), xp::ValueError);
  EXPECT_THROW(xp::arange(two_to(50)), xp::ValueError);
  EXPECT_THROW(xp::linspace(0, 1, two_to(50)), xp::ValueError);
  EXPECT_THROW(xp::ones_like(broadcast(doubles({0}), {two_to(50)})), xp::ValueError);
}

TEST(Full, TakesItsDtypeFromTheKindOfValue) {
  EXPECT_TRUE(matches(xp::full({2}, true), constant(xp::bool_, {2}, 1)));
  EXPECT_TRUE(matches(xp::full({2}, 3U), constant(xp::int64, {2}, 3)));
  EXPECT_TRUE(matches(xp::full({2}, 0.5F), constant(xp::float64, {2}, 0.5)));
  Tensor expected(xp::complex128, {});
  expected.set(0, {1, -2});
  EXPECT_TRUE(matches(xp::full({}, std::complex<float>(1, -2)), expected));
}

TEST(Full, KeepsEveryBitOfTheValue) {
  EXPECT_TRUE(has_values(xp::full({1}, most_int64), {highest(xp::int64)}));
  EXPECT_TRUE(has_values(xp::full({1}, most_uint64, {.dtype = xp::uint64}), {highest(xp::uint64)}));
  EXPECT_TRUE(has_values(xp::full({1}, -0.0), {-0.0L}));
  EXPECT_TRUE(has_values(xp::full({1}, double_nan), {not_a_number}));
  EXPECT_TRUE(has_values(xp::full({1}, -double_infinity, {.dtype = xp::float32}), {-infinity}));
}

TEST(Full, RefusesAValueThatDoesNotFit) {
  EXPECT_THAT([] { xp::full({2}, 128, {.dtype = xp::int8}); },
              says("xp::full: value = 128 does not fit int8"));
  EXPECT_THROW(xp::full({2}, -1, {.dtype = xp::uint64}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, 2, {.dtype = xp::bool_}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, 1.5, {.dtype = xp::int32}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, double_nan, {.dtype = xp::int32}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, 0x1p63, {.dtype = xp::int64}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, 1e39, {.dtype = xp::float32}), xp::ValueError);
  EXPECT_THROW(xp::full({2}, std::complex(0.0, 1.0), {.dtype = xp::float64}), xp::ValueError);
  EXPECT_THROW(xp::full({0}, 128, {.dtype = xp::int8}), xp::ValueError);
  EXPECT_THROW(xp::full_like(ints({1}), 0.5), xp::ValueError);
}

TEST(Like, AViewGivesAViewInItsLayout) {
  const LeftMatrix x("x", 2, 3);
  const auto z = xp::zeros_like(x);
  const auto o = xp::ones_like(Exec(), x);
  const auto e = xp::empty_like(x);
  const auto f = xp::full_like<float>(vector_of<double>({1, 2}), 2.5);
  static_assert(is_managed_view<decltype(z), double**, Kokkos::LayoutLeft>);
  static_assert(is_managed_view<decltype(o), double**, Kokkos::LayoutLeft>);
  static_assert(is_managed_view<decltype(e), double**, Kokkos::LayoutLeft>);
  static_assert(is_managed_view<decltype(f), float*>);
  EXPECT_TRUE(matches(z, Tensor(xp::float64, {2, 3})));
  EXPECT_TRUE(matches(o, constant(xp::float64, {2, 3}, 1)));
  EXPECT_EQ(Array(e).shape(), (Shape{2, 3}));
  EXPECT_NE(e.data(), x.data());
  EXPECT_TRUE(matches(f, constant(xp::float32, {2}, 2.5)));
  EXPECT_TRUE(matches(x, Tensor(xp::float64, {2, 3})));
}

TEST(Like, AnArrayGivesADenseWritableArrayOfItsDtypeAndOrder) {
  const Array x = read_only(upload(Tensor(xp::int16, {2, 3}), column_major({2, 3})));
  const Array y = xp::full_like(x, 9);
  EXPECT_TRUE(matches(y, constant(xp::int16, {2, 3}, 9)));
  EXPECT_EQ(y.strides(), (Strides{1, 2}));
  EXPECT_TRUE(y.writable());
  EXPECT_EQ(xp::empty_like(broadcast(doubles({1, 2, 3}), {2, 3})).strides(), (Strides{3, 1}));
  EXPECT_TRUE(matches(xp::ones_like(x, {.dtype = xp::uint8}), constant(xp::uint8, {2, 3}, 1)));
}

TEST(Like, NeverIgnoresANamedType) {
  const Array x = doubles({1, 2});
  EXPECT_EQ(xp::zeros_like<float>(x).dtype(), xp::float32);
  EXPECT_EQ(xp::zeros_like<float>(x, xp::CreateOptions{}).dtype(), xp::float32);
}

TEST(EmptyStrided, HasTheStridesAndRoomForThem) {
  const auto v = xp::empty_strided<double>({2, 3}, {1, 4});
  static_assert(is_managed_view<decltype(v), double**, Kokkos::LayoutStride>);
  EXPECT_EQ(v.use_count(), 1);
  EXPECT_EQ(Array(v).strides(), (Strides{1, 4}));
  EXPECT_TRUE(has_values(filled(v, {1, 2, 3, 4, 5, 6}), {1, 2, 3, 4, 5, 6}));

  const Array a = xp::empty_strided(Exec(), Shape{2, 2}, {100, 7}, {.dtype = xp::int16});
  EXPECT_EQ(a.strides(), (Strides{100, 7}));
  EXPECT_TRUE(matches(filled(a, {1, 2, 3, 4}), Tensor(xp::int16, {2, 2}, {1, 2, 3, 4})));
  EXPECT_EQ(xp::empty_strided({two_to(40)}, {0}).size(), two_to(40));
  EXPECT_EQ(xp::empty_strided(Exec(), {0, 3}, {5, 1}).shape(), (Shape{0, 3}));
}

TEST(EmptyStrided, RefusesBadStrides) {
  EXPECT_THROW(xp::empty_strided({2, 3}, {1}), xp::ShapeError);
  EXPECT_THROW(xp::empty_strided({2, 3}, {3, -1}), xp::ValueError);
  EXPECT_THROW(xp::empty_strided({5}, {two_to(62)}), xp::ValueError);
  EXPECT_THROW(xp::empty_strided({-1}, {1}), xp::ValueError);
}

TEST(Eye, TakesEveryForm) {
  const auto typed = xp::eye<double>(2);
  static_assert(is_managed_view<decltype(typed), double**>);
  EXPECT_TRUE(has_values(typed, {1, 0, 0, 1}));
  EXPECT_TRUE(has_values(xp::eye(2, {.k = -1}), {0, 0, 1, 0}));
  EXPECT_TRUE(has_values(xp::eye(Exec(), 2, 3), {1, 0, 0, 0, 1, 0}));
  EXPECT_TRUE(has_values(xp::eye({2, 3}, {.k = 1}), {0, 1, 0, 0, 0, 1}));
  EXPECT_THROW(xp::eye({2, 2, 2}), xp::ShapeError);
}

TEST(Eye, PutsOnesOnAnyDiagonalInAnyLayout) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const DType dtype = random.pick(all_dtypes);
    const int64_t rows = random.between(0, 6);
    const int64_t columns = random.between(0, 6);
    const int64_t k = random.between(-7, 7);
    const Tensor expected = diagonal(dtype, rows, columns, k);
    EXPECT_TRUE(matches(xp::eye(rows, columns, {.k = k, .dtype = dtype}), expected));
    const Array y = dirty_out(expected, random);
    xp::eye(rows, columns, xp::out(y), {.k = k});
    EXPECT_TRUE(was_written(y, expected));
  }
  for (const int64_t k : {least_int64, most_int64}) {
    EXPECT_TRUE(has_values(xp::eye(2, {.k = k}), {0, 0, 0, 0}));
  }
}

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

void expect_defaults(DType real, DType integer, DType complex) {
  EXPECT_EQ(xp::default_float(), real);
  EXPECT_EQ(xp::default_int(), integer);
  xp::Generator generator(1);
  for (const Array& y :
       {xp::zeros({1}), xp::ones({1}), xp::empty({1}), xp::full({1}, 0.5), xp::eye(1),
        xp::empty_strided({1}, {1}), xp::arange(0.5), xp::range(0, 0.5), xp::linspace(0, 1, 2),
        xp::logspace(0, 1, 2), xp::rand(generator, 1), xp::randn(generator, 1), xp::tensor(0.5),
        xp::as_tensor({0.5F, 1.5F})}) {
    EXPECT_EQ(y.dtype(), real);
  }
  for (const Array& y : {xp::full({1}, 2), xp::arange(2), xp::range(0, 2), xp::tensor({1, 2}),
                         xp::randint(generator, 0, 2, 1), xp::randperm(generator, 2)}) {
    EXPECT_EQ(y.dtype(), integer);
  }
  EXPECT_EQ(xp::full({1}, std::complex(0.0, 1.0)).dtype(), complex);
  EXPECT_EQ(xp::tensor({true, false}).dtype(), xp::bool_);
}

TEST(Precision, Is64UntilAScopeSetsIt) {
  expect_defaults(xp::float64, xp::int64, xp::complex128);
  {
    const xp::PrecisionScope narrow(32);
    expect_defaults(xp::float32, xp::int32, xp::complex64);
    {
      const xp::PrecisionScope wide(64);
      EXPECT_EQ(xp::default_precision(), 64);
    }
    EXPECT_EQ(xp::default_precision(), 32);
  }
  EXPECT_EQ(xp::default_precision(), 64);
}

TEST(Precision, TheProgramsReachesEveryThreadAndAScopesOnlyItsOwn) {
  struct Restore {
    ~Restore() { xp::set_default_precision(64); }
  };
  const Restore restore{};
  xp::set_default_precision(32);
  expect_defaults(xp::float32, xp::int32, xp::complex64);
  const xp::PrecisionScope wide(64);
  int elsewhere = 0;
  std::thread([&] { elsewhere = xp::default_precision(); }).join();
  EXPECT_EQ(elsewhere, 32);
  EXPECT_EQ(xp::default_precision(), 64);
}

TEST(Precision, NeverNarrowsANamedDtype) {
  const xp::PrecisionScope narrow(32);
  const Array x = doubles({0.1});
  const Tensor expected(xp::float64, {1}, {0.1});
  EXPECT_TRUE(matches(xp::full<double>(1, 0.1), expected));
  EXPECT_TRUE(matches(xp::full({1}, 0.1, {.dtype = xp::float64}), expected));
  EXPECT_TRUE(matches(xp::full_like(x, 0.1), expected));
  EXPECT_TRUE(matches(xp::full({1}, 0.1, xp::out(doubles({0}))), expected));
  EXPECT_TRUE(matches(xp::tensor(x), expected));
  EXPECT_TRUE(matches(xp::tensor(std::vector<double>(1, 0.1)), expected));
  EXPECT_TRUE(has_values(xp::tensor({0.1, 0.2}, {.dtype = xp::float64}), {0.1, 0.2}));
  EXPECT_EQ(xp::arange(2, {.dtype = xp::int64}).dtype(), xp::int64);
}

TEST(Precision, RefusesValuesThatTheDefaultCannotHold) {
  const xp::PrecisionScope narrow(32);
  EXPECT_THROW(xp::full({1}, two_to(31)), xp::ValueError);
  EXPECT_THROW(xp::full({1}, 1e39), xp::ValueError);
  EXPECT_THROW(xp::arange(two_to(31) - 1, two_to(31) + 1), xp::ValueError);
  EXPECT_THROW(xp::tensor({two_to(0), two_to(31)}), xp::ValueError);
}

TEST(Precision, Is32Or64) {
  EXPECT_THROW(xp::set_default_precision(16), xp::ValueError);
  EXPECT_THROW(xp::PrecisionScope{0}, xp::ValueError);
  EXPECT_EQ(xp::default_precision(), 64);
}

TEST(CopyRules, TensorAlwaysCopies) {
  const auto x = vector_of<double>({1, 2});
  const auto untyped = xp::tensor(x);
  const auto typed = xp::tensor<double>(Exec(), x);
  const Array of_array = xp::tensor(read_only(x));
  static_assert(std::is_same_v<decltype(untyped), const Array>);
  static_assert(is_managed_view<decltype(typed), double*>);
  filled(x, {8, 9});
  EXPECT_TRUE(has_values(untyped, {1, 2}));
  EXPECT_TRUE(has_values(typed, {1, 2}));
  EXPECT_TRUE(has_values(of_array, {1, 2}));
  EXPECT_TRUE(of_array.writable());
  EXPECT_NE(xp::tensor(x, {.dtype = xp::float64}).data(), x.data());
  EXPECT_THROW(xp::tensor(x, {.copy = false}), xp::ValueError);
}

TEST(CopyRules, AsTensorAndAsarrayCopyOnlyIfNeeded) {
  const auto x = vector_of<double>({1, 2});
  const Array a = reversed(x);
  EXPECT_EQ(xp::as_tensor(x).data(), x.data());
  EXPECT_EQ(xp::as_tensor<double>(x).data(), x.data());
  EXPECT_EQ(xp::as_tensor(a, {.copy = false}).data(), a.data());
  EXPECT_EQ(xp::asarray(a, {.dtype = xp::float64, .copy = false}).data(), a.data());
  EXPECT_FALSE(xp::as_tensor(read_only(a)).writable());
  EXPECT_NE(xp::as_tensor(a, {.copy = true}).data(), a.data());
  EXPECT_TRUE(matches(xp::as_tensor(a, {.dtype = xp::int8}), Tensor(xp::int8, {2}, {2, 1})));
  EXPECT_TRUE(has_values(xp::as_tensor(vector_of<double>({3, 4})), {3, 4}));
}

TEST(CopyRules, CopyFalseThrowsIfACopyIsNeeded) {
  const Array a = doubles({1, 2});
  EXPECT_THAT([&] { xp::as_tensor(a, {.dtype = xp::float32, .copy = false}); },
              says("xp::as_tensor: copy = false"));
  EXPECT_THROW(xp::asarray(a, {.dtype = xp::float32, .copy = false}), xp::ValueError);
  EXPECT_THROW(xp::as_tensor({1.0, 2.0}, {.copy = false}), xp::ValueError);
  if (a.space() == xp::Space::device) {
    EXPECT_THROW(xp::as_tensor(HostExec(), a, {.copy = false}), xp::ValueError);
  }
}

TEST(AsStrided, AViewGivesAStridedViewThatKeepsItsSourceAlive) {
  const auto windows = xp::as_strided(vector_of<double>({0, 1, 2, 3, 4}), {3, 2}, {1, 1}, 1);
  static_assert(is_managed_view<decltype(windows), double**, Kokkos::LayoutStride>);
  EXPECT_EQ(windows.use_count(), 1);
  EXPECT_TRUE(matches(windows, Tensor(xp::float64, {3, 2}, {1, 2, 2, 3, 3, 4})));

  const Kokkos::View<const double*> x = vector_of<double>({0, 1, 2});
  const auto ends = xp::as_strided(Exec(), x, {2}, {2});
  static_assert(is_managed_view<decltype(ends), const double*, Kokkos::LayoutStride>);
  EXPECT_EQ(ends.data(), x.data());
  EXPECT_TRUE(has_values(ends, {0, 2}));
  EXPECT_THROW(xp::as_strided(x, {2}, {-1}, 1), xp::ValueError);
}

TEST(AsStrided, AnArrayTakesAnyStrides) {
  const Array x = read_only(doubles({0, 1, 2, 3}));
  EXPECT_TRUE(has_values(xp::as_strided(x, {2, 2}, {0, -3}, 3), {3, 0, 3, 0}));
  EXPECT_TRUE(matches(xp::as_strided(x, {}, {}, 2), Tensor(xp::float64, {}, {2})));
  EXPECT_TRUE(has_values(xp::as_strided(reversed(x), {2}, {1}, -3), {0, 1}));
  EXPECT_EQ(xp::as_strided(x, {0}, {100}).size(), 0);
  EXPECT_FALSE(xp::as_strided(x, {2}, {1}).writable());
  EXPECT_THROW(xp::as_strided(reversed(x), {2}, {1}), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {2, 2}, {1}), xp::ShapeError);
  EXPECT_THROW(xp::as_strided(x, {-1}, {1}), xp::ValueError);
  EXPECT_THROW(xp::as_strided(doubles({}), {1}, {0}), xp::ValueError);
}

TEST(AsStrided, AcceptsExactlyTheWindowsInsideTheSource) {
  const Array x = upload(progression(xp::int32, 20, 0, 1));
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    Shape shape;
    Strides strides;
    for (int axis = 0; axis < seed % 4; ++axis) {
      shape.push_back(random.between(1, 4));
      strides.push_back(random.between(-4, 4));
    }
    const int64_t offset = random.between(-1, 20);
    Values positions;
    bool inside = true;
    for (const int64_t element : element_offsets(shape, strides)) {
      positions.push_back(static_cast<long double>(offset + element));
      inside = inside && offset + element >= 0 && offset + element < 20;
    }
    if (inside) {
      EXPECT_TRUE(has_values(xp::as_strided(x, shape, strides, offset), positions));
    } else {
      EXPECT_THROW(xp::as_strided(x, shape, strides, offset), xp::ValueError);
    }
  }
}

TEST(AsStrided, ItsCheckDoesNotOverflow) {
  const Array x = zeros_of(xp::float64, {10});
  EXPECT_THAT([&] { xp::as_strided(x, {5}, {2}, most_int64 - 9999); }, says("xp::as_strided"));
  EXPECT_THROW(xp::as_strided(x, {5}, {2}, most_int64), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {5}, {-2}, least_int64), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {5}, {two_to(62)}), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {2}, {two_to(61)}), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {3}, {least_int64}), xp::ValueError);
  EXPECT_THROW(xp::as_strided(x, {two_to(32), two_to(32)}, {0, 0}), xp::ValueError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
