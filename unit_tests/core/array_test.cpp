// Array, and the calls that share memory: as_view, swapaxes and take_first_n.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <type_traits>
#include <utility>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using Matrix = Kokkos::View<double**, Kokkos::LayoutRight>;

Matrix two_by_three() { return filled(Matrix("x", 2, 3), {1, 2, 3, 4, 5, 6}); }

template <class E>
constexpr bool is_xp_error = std::is_base_of_v<xp::Error, E>;
static_assert(std::is_base_of_v<std::exception, xp::Error>);
static_assert(is_xp_error<xp::ShapeError> && is_xp_error<xp::IndexError> &&
              is_xp_error<xp::TypeError> && is_xp_error<xp::ValueError> &&
              is_xp_error<xp::StateError>);

static_assert(xp::dtype_of<bool> == xp::bool_ && xp::dtype_of<const int> == xp::int32 &&
              xp::dtype_of<long long> == xp::int64 && xp::dtype_of<std::size_t> == xp::uint64 &&
              xp::dtype_of<Kokkos::complex<float>> == xp::complex64);

TEST(Array, DescribesAViewWithoutCopying) {
  const Matrix view = two_by_three();
  const Array array = view;
  EXPECT_EQ(array.data(), view.data());
  EXPECT_EQ(array.dtype(), xp::float64);
  EXPECT_EQ(array.ndim(), 2);
  EXPECT_EQ(array.size(), 6);
  EXPECT_EQ(array.shape(), Shape({2, 3}));
  EXPECT_EQ(array.strides(), Strides({3, 1}));
  EXPECT_EQ(array.extent(-1), 3);
  EXPECT_EQ(array.stride(-2), 3);
  EXPECT_TRUE(array.writable());
  EXPECT_THROW(array.extent(2), xp::ShapeError);
  EXPECT_THROW(array.stride(-3), xp::ShapeError);
}

TEST(Array, OfAConstViewIsReadOnly) {
  const Array array = Matrix::const_type(two_by_three());
  EXPECT_FALSE(array.writable());
}

TEST(Array, KeepsAManagedViewAliveAndThenReleasesIt) {
  const Matrix view = two_by_three();
  {
    const Array array = view;
    EXPECT_GT(view.use_count(), 1);
  }
  EXPECT_EQ(view.use_count(), 1);
  const Array survivor = two_by_three();
  EXPECT_TRUE(has_values(survivor, {1, 2, 3, 4, 5, 6}));
}

TEST(Array, AssignmentRebindsAndWritesNothing) {
  const Array first = doubles({1, 2});
  const Array second = doubles({3, 4});
  Array name = first;
  name = second;
  EXPECT_EQ(name.data(), second.data());
  EXPECT_TRUE(has_values(first, {1, 2}));
}

TEST(Array, ItemReadsTheOnlyElement) {
  EXPECT_EQ(array_of(xp::float64, {}, {2.5}).item<double>(), 2.5);
  EXPECT_EQ(ints({-7}).item<int64_t>(), -7);
  EXPECT_EQ(array_of(xp::uint64, {highest(xp::uint64)}).item<std::uint64_t>(),
            std::numeric_limits<std::uint64_t>::max());
  EXPECT_THROW(doubles({1.5}).item<int>(), xp::ValueError);
  EXPECT_THROW(doubles({1, 2}).item<double>(), xp::Error);
  EXPECT_THROW(doubles({}).item<double>(), xp::Error);
}

TEST(Array, IntegerArgumentsNeverNarrow) {
  const Array x = doubles({1, 2, 3});
  EXPECT_TRUE(has_values(xp::take_first_n(x, std::uint8_t{0}, std::size_t{2}), {1, 2}));
  EXPECT_THROW(xp::take_first_n(x, 0, (int64_t{1} << 32) + 1), xp::IndexError);
  EXPECT_THROW(xp::take_first_n(x, int64_t{1} << 32, 1), xp::ShapeError);
  EXPECT_THROW(xp::take_first_n(x, std::numeric_limits<std::size_t>::max(), 1), xp::ValueError);
}

TEST(Pool, HoldsAResultWhileItLivesAndCachesItAfterwards) {
  const Array x = zeros_of(xp::float64, {10000});
  const int64_t before = xp::memory_usage().bytes_in_use;
  {
    const Array y = xp::sigmoid(x);
    EXPECT_GE(xp::memory_usage().bytes_in_use - before, 80000);
  }
  EXPECT_EQ(xp::memory_usage().bytes_in_use, before);
  EXPECT_GE(xp::memory_usage().bytes_cached, 80000);
  xp::release_cached_memory();
  EXPECT_EQ(xp::memory_usage().bytes_cached, 0);
}

TEST(AsView, IsAnUnmanagedStridedView) {
  const Array array = restride(doubles({1, 2, 3, 4, 5}), {3}, {2});
  const auto view = xp::as_view<double*>(array);
  static_assert(std::is_same_v<decltype(view)::array_layout, Kokkos::LayoutStride>);
  static_assert(decltype(view)::memory_traits::is_unmanaged);
  EXPECT_EQ(view.data(), array.data());
  EXPECT_TRUE(has_values(view, {1, 3, 5}));
}

TEST(AsView, GivesTheLayoutAskedFor) {
  const Tensor values(xp::float64, {2, 3}, {1, 2, 3, 4, 5, 6});
  const Array right = upload(values);
  const Array left = upload(values, column_major(values.shape()));
  const Array scalar = array_of(xp::float64, {}, {7});
  EXPECT_TRUE(matches(xp::as_view<double**, Kokkos::LayoutRight>(right), values));
  EXPECT_TRUE(matches(xp::as_view<double* [3], Kokkos::LayoutRight>(right), values));
  EXPECT_TRUE(matches(xp::as_view<double**, Kokkos::LayoutLeft>(left), values));
  EXPECT_TRUE(has_values(xp::as_view<double>(scalar), {7}));
  EXPECT_THROW((xp::as_view<double**, Kokkos::LayoutLeft>(right)), xp::ValueError);
  EXPECT_THROW((xp::as_view<double**, Kokkos::LayoutRight>(left)), xp::ValueError);
}

TEST(AsView, ContiguityComesFromTheStridesThatMatter) {
  const Array column = restride(doubles({1, 2, 3}), {3, 1}, {1, 99});
  EXPECT_TRUE(has_values(xp::as_view<double**, Kokkos::LayoutRight>(column), {1, 2, 3}));
  EXPECT_TRUE(has_values(xp::as_view<double**, Kokkos::LayoutLeft>(column), {1, 2, 3}));
}

TEST(AsView, RefusesWhatTheViewCannotShow) {
  const Array vector = doubles({1, 2, 3});
  const Array square = zeros_of(xp::float64, {2, 2});
  const Array backwards = reversed(vector);
  const Array locked = read_only(vector);
  EXPECT_THROW(xp::as_view<int*>(vector), xp::TypeError);
  EXPECT_THROW(xp::as_view<double*>(square), xp::ShapeError);
  EXPECT_THROW((xp::as_view<double* [3], Kokkos::LayoutRight>(square)), xp::ShapeError);
  EXPECT_THROW(xp::as_view<double*>(backwards), xp::ValueError);
  EXPECT_THROW(xp::as_view<double*>(locked), xp::ValueError);
  EXPECT_TRUE(has_values(xp::as_view<const double*>(locked), {1, 2, 3}));
}

TEST(Swapaxes, SharesMemoryAsAStridedView) {
  const Matrix x = two_by_three();
  const auto t = xp::swapaxes(x, 0, 1);
  static_assert(is_managed_view<decltype(t), double**, Kokkos::LayoutStride>);
  EXPECT_EQ(t.data(), x.data());
  EXPECT_TRUE(matches(t, Tensor(xp::float64, {3, 2}, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(matches(xp::swapaxes(Exec(), t, -1, -2), download(x)));
  EXPECT_THROW(xp::swapaxes(x, 0, 2), xp::ShapeError);
  EXPECT_THROW(xp::swapaxes(x, -3, 0), xp::ShapeError);
}

TEST(TakeFirstN, SharesMemoryAsAStridedView) {
  const Matrix x = two_by_three();
  const auto head = xp::take_first_n(x, 1, 2);
  static_assert(is_managed_view<decltype(head), double**, Kokkos::LayoutStride>);
  EXPECT_EQ(head.data(), x.data());
  EXPECT_TRUE(matches(head, Tensor(xp::float64, {2, 2}, {1, 2, 4, 5})));
  EXPECT_TRUE(has_values(xp::take_first_n(Exec(), x, -2, 1), {1, 2, 3}));
}

TEST(TakeFirstN, TakesFromNoneToAllAndNoMore) {
  const Matrix x = two_by_three();
  EXPECT_TRUE(matches(xp::take_first_n(x, 1, 0), Tensor(xp::float64, {2, 0})));
  EXPECT_TRUE(matches(xp::take_first_n(x, 1, x.extent(1)), download(x)));
  EXPECT_THROW(xp::take_first_n(x, 1, 4), xp::IndexError);
  EXPECT_THROW(xp::take_first_n(x, 1, -1), xp::IndexError);
  EXPECT_THROW(xp::take_first_n(x, 2, 1), xp::ShapeError);
}

TEST(SharedMemory, KeepsConstness) {
  const Matrix::const_type x = two_by_three();
  static_assert(
      is_managed_view<decltype(xp::swapaxes(x, 0, 1)), const double**, Kokkos::LayoutStride>);
  static_assert(
      is_managed_view<decltype(xp::take_first_n(x, 0, 1)), const double**, Kokkos::LayoutStride>);
  EXPECT_FALSE(xp::swapaxes(Array(x), 0, 1).writable());
  EXPECT_FALSE(xp::take_first_n(Array(x), 0, 1).writable());
}

TEST(SharedMemory, KeepsAManagedSourceAlive) {
  const auto swapped = xp::swapaxes(two_by_three(), 0, 1);
  const auto head = xp::take_first_n(two_by_three(), 0, 1);
  const Array both = xp::take_first_n(xp::swapaxes(Array(two_by_three()), 0, 1), 0, 2);
  EXPECT_EQ(swapped.use_count(), 1);
  EXPECT_EQ(head.use_count(), 1);
  EXPECT_TRUE(has_values(swapped, {1, 4, 2, 5, 3, 6}));
  EXPECT_TRUE(has_values(head, {1, 2, 3}));
  EXPECT_TRUE(has_values(both, {1, 4, 2, 5}));
}

TEST(SharedMemory, ChangesOnlyShapeAndStridesAtAnyRank) {
  for (int seed = 0; seed < 64; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const int rank = 1 + seed % xp::max_rank;
    const DType dtype = random.pick(all_dtypes);
    const Array x = upload(random.whole_numbers(dtype, random.shape(rank)), random);
    const int a = random.below(rank);
    const int b = random.below(rank);
    const int64_t n = random.between(0, x.shape()[a]);
    EXPECT_TRUE(matches(xp::take_first_n(x, a, n),
                        download(restride(x, with_extent(x.shape(), a, n), x.strides()))));
    Shape shape = x.shape();
    Strides strides = x.strides();
    std::swap(shape[a], shape[b]);
    std::swap(strides[a], strides[b]);
    EXPECT_TRUE(matches(xp::swapaxes(x, a, b - rank), download(restride(x, shape, strides))));
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
