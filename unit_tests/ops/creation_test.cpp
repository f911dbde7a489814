// Arrays made from a shape: empty, zeros, ones, full, eye and their like forms.

#include <gmock/gmock.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/arrays.hpp"
#include "support/limits.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using HostExec = Kokkos::DefaultHostExecutionSpace;
using LeftMatrix = Kokkos::View<double**, Kokkos::LayoutLeft>;

Tensor constant(DType dtype, const Shape& shape, long double value) {
  Tensor expected(dtype, shape);
  for (int64_t i = 0; i < expected.size(); ++i) expected.set_real(i, value);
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

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
