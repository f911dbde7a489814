// Views in, Views out: the spellings, the result types, and each kind of View.

#include <Kokkos_DynRankView.hpp>

#include <cstdint>
#include <type_traits>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Kokkos::LayoutStride;
using Kokkos::View;

template <class T>
constexpr bool is_array = std::is_same_v<std::remove_const_t<T>, Array>;

View<double**> matrix() { return filled(View<double**>("x", 2, 3), {1, 2, 3, 4, 5, 6}); }

/// `x` must hold 1 to 6 in the shape (2, 3).
template <class Layout, class V>
void expect_results_in_layout(const V& x) {
  const auto rows = xp::take(x, vector_of<int>({1, 0, 1}), 0);
  static_assert(is_managed_view<decltype(rows), double**, Layout>);
  EXPECT_TRUE(matches(rows, Tensor(xp::float64, {3, 3}, {4, 5, 6, 1, 2, 3, 4, 5, 6})));
  const auto y = xp::sigmoid(x);
  static_assert(is_managed_view<decltype(y), double**, Layout>);
  EXPECT_TRUE(is_close(y, reference::sigmoid(download(matrix())), 4));
}

TEST(Views, Take) {
  const auto x = matrix();
  const auto indices = vector_of<int>({2, 0});
  const auto y = xp::take(x, indices, 1);
  static_assert(is_managed_view<decltype(y), double**>);
  EXPECT_TRUE(has_values(y, {3, 1, 6, 4}));
  EXPECT_TRUE(has_values(xp::take(Exec(), x, indices, -1), {3, 1, 6, 4}));
  const View<double**> out("out", 2, 2);
  EXPECT_EQ(xp::take(Exec(), x, indices, 1, xp::out(out)).data(), out.data());
  EXPECT_TRUE(has_values(out, {3, 1, 6, 4}));
  EXPECT_TRUE(has_values(xp::take(Exec(), vector_of<double>({7, 8, 9}), indices), {9, 7}));
}

TEST(Views, TakeAlongAxis) {
  const auto x = matrix();
  const auto indices = filled(View<int**>("indices", 2, 1), {2, 0});
  const auto y = xp::take_along_axis(x, indices, 1);
  static_assert(is_managed_view<decltype(y), double**>);
  EXPECT_TRUE(has_values(y, {3, 4}));
  EXPECT_TRUE(has_values(xp::take_along_axis(Exec(), x, indices), {3, 4}));
  const View<double**> out("out", 2, 1);
  EXPECT_EQ(xp::take_along_axis(Exec(), x, indices, 1, xp::out(out)).data(), out.data());
  EXPECT_TRUE(has_values(out, {3, 4}));
}

TEST(Views, ScatterSumLeavesItsInputUnchanged) {
  const auto input = vector_of<double>({1, 2});
  const auto index = vector_of<int>({1, 1, 0});
  const auto src = vector_of<double>({10, 20, 30});
  const auto y = xp::scatter_sum(input, 0, index, src);
  static_assert(is_managed_view<decltype(y), double*>);
  EXPECT_TRUE(has_values(y, {31, 32}));
  EXPECT_TRUE(has_values(xp::scatter_sum(Exec(), input, 0, index, src), {31, 32}));
  const auto out = vector_of<double>({9, 9});
  EXPECT_EQ(xp::scatter_sum(Exec(), input, 0, index, src, xp::out(out)).data(), out.data());
  EXPECT_TRUE(has_values(out, {31, 32}));
  EXPECT_TRUE(has_values(input, {1, 2}));
}

TEST(Views, Sigmoid) {
  const View<double**> x("x", 1, 2);
  const View<double**> y = xp::sigmoid(Exec(), x);
  EXPECT_TRUE(has_values(y, {0.5, 0.5}));
  const View<double**> out("out", 1, 2);
  EXPECT_EQ(xp::sigmoid(x, xp::out(out)).data(), out.data());
  EXPECT_TRUE(has_values(out, {0.5, 0.5}));
  EXPECT_TRUE(has_values(xp::sigmoid(Exec(), x, xp::out(x)), {0.5, 0.5}));
}

TEST(Views, Bincount) {
  const auto x = vector_of<int>({1, 1, 0});
  const auto weights = vector_of<float>({1, 2, 4});
  const auto n = x.extent(0);
  const auto counts = xp::bincount(x, {.minlength = n});
  const auto sums = xp::bincount(x, weights, {.minlength = n});
  static_assert(is_managed_view<decltype(counts), int64_t*>);
  static_assert(is_managed_view<decltype(sums), float*>);
  EXPECT_TRUE(has_values(counts, {1, 2, 0}));
  EXPECT_TRUE(has_values(sums, {4, 3, 0}));
  EXPECT_TRUE(has_values(xp::bincount(Exec(), x), {1, 2}));
  EXPECT_TRUE(has_values(xp::bincount(Exec(), x, weights), {4, 3}));
  EXPECT_TRUE(has_values(xp::bincount(Exec(), x, xp::out(counts)), {1, 2, 0}));
  EXPECT_TRUE(has_values(xp::bincount(Exec(), x, weights, xp::out(sums)), {4, 3, 0}));
  EXPECT_THROW(xp::bincount(x, {.minlength = int64_t{1} << 56}), xp::ValueError);
}

TEST(Views, InPlaceCallsReturnTheirDestination) {
  const auto x = vector_of<double>({1, 2, 3});
  const auto indices = vector_of<int>({0, -1});
  const auto values = vector_of<double>({10, 20});
  const auto mask = vector_of<bool>({1, 1, 0});
  static_assert(std::is_same_v<decltype(xp::add_at(x, indices, values)), View<double*>>);
  EXPECT_EQ(xp::add_at(x, indices, values).data(), x.data());
  EXPECT_TRUE(has_values(x, {11, 2, 23}));
  EXPECT_EQ(xp::minimum_at(x, indices, values).data(), x.data());
  EXPECT_TRUE(has_values(x, {10, 2, 20}));
  EXPECT_EQ(xp::maximum_at(Exec(), x, indices, 15).data(), x.data());
  EXPECT_TRUE(has_values(x, {15, 2, 20}));
  EXPECT_EQ(xp::setitem_at(x, mask, values).data(), x.data());
  EXPECT_TRUE(has_values(x, {10, 20, 20}));
  EXPECT_TRUE(has_values(xp::setitem_at(Exec(), x, mask, 0), {0, 0, 20}));
  EXPECT_TRUE(has_values(xp::add_at(Exec(), x, indices, values), {10, 0, 40}));
  xp::add_at(x, indices, values, {.indices = xp::Indices::skip_negative, .deterministic = true});
  EXPECT_TRUE(has_values(x, {20, 0, 40}));
}

TEST(Views, PlansAndSegments) {
  const auto data = vector_of<double>({1, 2, 4});
  const auto ids = vector_of<int>({1, 0, 1});
  const xp::IndexPlan plan(Exec(), ids, 3);
  const auto sums = xp::segment_sum(data, ids, 3);
  static_assert(is_managed_view<decltype(sums), double*>);
  static_assert(is_managed_view<decltype(xp::take(data, plan, 0)), double*>);
  static_assert(is_managed_view<decltype(xp::bincount(plan)), int64_t*>);
  EXPECT_TRUE(has_values(sums, {2, 5, 0}));
  EXPECT_TRUE(has_values(xp::take(data, plan, 0), {2, 1, 2}));
  EXPECT_TRUE(has_values(xp::bincount(Exec(), plan), {1, 2}));
  EXPECT_TRUE(has_values(xp::bincount(plan, data), {2, 5}));
  EXPECT_TRUE(has_values(xp::segment_max(Exec(), data, plan), {2, 4, -infinity}));
  EXPECT_TRUE(has_values(xp::segment_mean(Exec(), data, ids, 2), {2, 2.5}));
  EXPECT_EQ(xp::segment_mean(data, plan, xp::out(sums)).data(), sums.data());
  EXPECT_TRUE(has_values(sums, {2, 2.5, 0}));
}

TEST(Views, AnyArrayOperandMakesTheResultAnArray) {
  const auto x = vector_of<double>({1, 2});
  const Array indices = ints({1, 1});
  static_assert(is_array<decltype(xp::take(x, indices, 0))>);
  static_assert(is_array<decltype(xp::take_along_axis(x, indices, 0))>);
  static_assert(is_array<decltype(xp::scatter_sum(x, 0, indices, x))>);
  static_assert(is_array<decltype(xp::bincount(indices, x))>);
  static_assert(is_array<decltype(xp::segment_sum(x, indices, 2))>);
  const auto result = xp::add_at(vector_of<double>({1, 2}), indices, x);
  static_assert(is_array<decltype(result)>);
  EXPECT_TRUE(has_values(result, {1, 5}));
}

TEST(ViewKinds, LeftAndRightKeepTheirLayout) {
  const Values values{1, 2, 3, 4, 5, 6};
  expect_results_in_layout<LayoutLeft>(filled(View<double**, LayoutLeft>("x", 2, 3), values));
  expect_results_in_layout<LayoutRight>(filled(View<double**, LayoutRight>("x", 2, 3), values));
}

TEST(ViewKinds, StridedGivesTheDefaultLayout) {
  const View<double**, LayoutStride> x("x", LayoutStride(2, 2, 3, 5));
  expect_results_in_layout<Exec::array_layout>(filled(x, {1, 2, 3, 4, 5, 6}));
}

TEST(ViewKinds, StaticExtentsBecomeDynamic) {
  const auto x = filled(View<double* [3]>("x", 2), {1, 2, 3, 4, 5, 6});
  expect_results_in_layout<Exec::array_layout>(x);
  xp::add_at(x, vector_of<int>({1, 1}), matrix());
  EXPECT_TRUE(has_values(x, {1, 2, 3, 9, 12, 15}));
}

TEST(ViewKinds, ConstAndUnmanagedGiveWritableManagedResults) {
  const auto owner = matrix();
  const View<const double**, Kokkos::MemoryTraits<Kokkos::Unmanaged>> x(owner.data(), 2, 3);
  expect_results_in_layout<Exec::array_layout>(x);
}

TEST(ViewKinds, SubviewsAreWrittenInPlace) {
  const auto x = filled(View<double**, LayoutRight>("x", 2, 3), {1, 2, 3, 4, 5, 6});
  const auto indices = vector_of<int>({1});
  xp::add_at(Kokkos::subview(x, Kokkos::ALL, 0), indices, 10);
  xp::add_at(Kokkos::subview(x, Kokkos::ALL, Kokkos::make_pair(1, 3)), indices, 100);
  EXPECT_TRUE(has_values(x, {1, 2, 3, 14, 105, 106}));
}

TEST(ViewKinds, DynRankView) {
  const auto x = filled(Kokkos::DynRankView<double>("x", 2, 3), {1, 2, 3, 4, 5, 6});
  const auto indices = vector_of<int>({1});
  const auto row = xp::take(x, indices, 0);
  static_assert(Kokkos::is_dyn_rank_view<std::remove_const_t<decltype(row)>>::value);
  EXPECT_TRUE(matches(row, Tensor(xp::float64, {1, 3}, {4, 5, 6})));
  EXPECT_TRUE(matches(xp::swapaxes(x, 0, 1), Tensor(xp::float64, {3, 2}, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(has_values(xp::add_at(x, indices, row), {1, 2, 3, 8, 10, 12}));
  EXPECT_THROW(xp::take(x, indices, 2), xp::ShapeError);
}

TEST(ViewKinds, RankZero) {
  const auto half = xp::sigmoid(View<double>("x"));
  static_assert(is_managed_view<decltype(half), double>);
  EXPECT_TRUE(matches(half, Tensor(xp::float64, {}, {0.5})));
  EXPECT_TRUE(has_values(xp::add_at(vector_of<double>({1}), vector_of<int>({0, 0}), half), {2}));
}

TEST(ViewKinds, RankEight) {
  const auto x = filled(View<double********>("x", 2, 1, 1, 1, 1, 1, 1, 2), {1, 2, 3, 4});
  const auto y = xp::take(x, vector_of<int>({1, 1, 0}), 7);
  static_assert(is_managed_view<decltype(y), double********>);
  EXPECT_TRUE(matches(y, Tensor(xp::float64, {2, 1, 1, 1, 1, 1, 1, 3}, {2, 2, 1, 4, 4, 3})));
  EXPECT_TRUE(has_values(xp::swapaxes(x, 0, 7), {1, 3, 2, 4}));
}

TEST(ViewKinds, DefaultConstructedIsEmpty) {
  EXPECT_TRUE(has_values(xp::sigmoid(View<double*>()), {}));
  EXPECT_TRUE(has_values(xp::add_at(vector_of<double>({1}), View<int*>(), View<double*>()), {1}));
}

TEST(Views, OneWithElementsButNoMemoryIsRefused) {
  const Kokkos::View<double> unallocated;
  EXPECT_THROW(xp::sigmoid(unallocated), xp::ValueError);
  EXPECT_THROW(xp::asarray<float>(unallocated), xp::ValueError);
  EXPECT_THROW(xp::sigmoid(Kokkos::View<double>("x"), xp::out(unallocated)), xp::ValueError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
