// asarray and astype.

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

/// The ends of every integer dtype and their neighbours, as far as `dtype` holds them.
Tensor edge_values(DType dtype) {
  Values values{0, 1, 2, -1, 16777217, 0x1p53L + 1, 0x1p60L + 0x1p36L + 1};
  for (const DType integer : index_dtypes) {
    for (const long double step : {-1.0L, 0.0L, 1.0L}) {
      values.push_back(lowest(integer) + step);
      values.push_back(highest(integer) + step);
    }
  }
  if (xp::detail::is_inexact(dtype)) {
    values.insert(values.end(), {-0.0L, 0.1L, -0.9L, 1.5L, -2.5L, 127.9L, -128.9L, 255.5L, 1e-40L,
                                 1e30L, -1e30L, 1e300L, infinity, -infinity, not_a_number});
  }
  std::erase_if(values, [&](long double v) { return v < lowest(dtype) || v > highest(dtype); });
  Tensor tensor(dtype, {values.size()}, values);
  if (xp::detail::is_complex(dtype)) tensor.set(1, {0, 3});
  return tensor;
}

TEST(Asarray, CopiesAVector) {
  std::vector source{1.0, 2.0};
  const auto v = xp::asarray(source);
  static_assert(is_managed_view<decltype(v), double*>);
  source[0] = 9;
  EXPECT_TRUE(has_values(v, {1, 2}));
  EXPECT_TRUE(has_values(xp::asarray(std::vector{1.0, 2.0}), {1, 2}));
  EXPECT_TRUE(has_values(xp::asarray(std::vector<double>()), {}));
  EXPECT_TRUE(has_values(xp::asarray(std::vector<bool>{true, false, true}), {1, 0, 1}));
}

TEST(Asarray, CopiesArraysAndSpans) {
  std::array<int, 3> source{1, 2, 3};
  const int plain[2][2] = {{1, 2}, {3, 4}};
  const auto from_array = xp::asarray(source);
  const auto from_span = xp::asarray(std::span<const int>(source).subspan(1));
  static_assert(is_managed_view<decltype(from_span), int*>);
  source[2] = 9;
  EXPECT_TRUE(has_values(from_array, {1, 2, 3}));
  EXPECT_TRUE(has_values(from_span, {2, 3}));
  EXPECT_TRUE(matches(xp::asarray(plain), Tensor(xp::int32, {2, 2}, {1, 2, 3, 4})));
}

TEST(Asarray, TakesNestedListsAndScalars) {
  const auto matrix = xp::asarray({{1, 2, 3}, {4, 5, 6}});
  const auto scalar = xp::asarray(2.5);
  static_assert(is_managed_view<decltype(matrix), int**>);
  static_assert(is_managed_view<decltype(scalar), double>);
  EXPECT_TRUE(matches(matrix, Tensor(xp::int32, {2, 3}, {1, 2, 3, 4, 5, 6})));
  EXPECT_TRUE(matches(scalar, Tensor(xp::float64, {}, {2.5})));
  EXPECT_TRUE(matches(xp::asarray<double>(Exec(), {1, 2}), Tensor(xp::float64, {2}, {1, 2})));
}

TEST(Asarray, RefusesRaggedLists) {
  const std::vector<std::vector<int>> ragged{{1, 2}, {3, 4, 5}};
  EXPECT_THROW(xp::asarray(ragged), xp::Error);
}

TEST(Asarray, RefusesANumberThatDoesNotFit) {
  EXPECT_THROW(xp::asarray<std::int8_t>({1, 300}), xp::ValueError);
  EXPECT_THROW(xp::asarray<std::int8_t>({1.0, 1.5}), xp::ValueError);
  EXPECT_TRUE(has_values(xp::asarray<std::int8_t>({-128, 127}), {-128, 127}));
}

TEST(Asarray, CopiesAViewOnlyIfTheDtypeDiffers) {
  const auto x = vector_of<double>({1, 0.1});
  const auto f = xp::asarray<float>(x);
  static_assert(is_managed_view<decltype(f), float*>);
  EXPECT_TRUE(has_values(f, {1, 0.1}));
  EXPECT_EQ(xp::asarray<double>(x).data(), x.data());
  EXPECT_EQ(xp::asarray(Exec(), x).data(), x.data());
  EXPECT_EQ(xp::asarray(Array(x)).data(), x.data());
}

TEST(Asarray, MovesAViewOnlyIfTheSpaceDiffers) {
  const auto x = vector_of<double>({1, 2});
  const auto on_host = xp::asarray(Kokkos::DefaultHostExecutionSpace(), x);
  static_assert(std::is_same_v<decltype(on_host)::memory_space, Kokkos::HostSpace>);
  constexpr bool was_there = std::is_same_v<Exec::memory_space, Kokkos::HostSpace>;
  EXPECT_EQ(on_host.data() == x.data(), was_there);
  EXPECT_TRUE(has_values(on_host, {1, 2}));
  EXPECT_TRUE(has_values(xp::asarray(on_host), {1, 2}));
}

TEST(Asarray, ObeysTheCopyOption) {
  const auto x = vector_of<double>({1, 2});
  const auto copy = xp::asarray(x, {.copy = true});
  EXPECT_NE(copy.data(), x.data());
  EXPECT_TRUE(has_values(copy, {1, 2}));
  EXPECT_EQ(xp::asarray(x, {.copy = false}).data(), x.data());
  EXPECT_THROW(xp::asarray<float>(x, {.copy = false}), xp::ValueError);
  EXPECT_THROW(xp::asarray(std::vector{1.0, 2.0}, {.copy = false}), xp::ValueError);
}

TEST(Asarray, WithARunTimeDtypeGivesAnArrayThatOwnsItsData) {
  const auto converted = xp::asarray(vector_of<double>({1, 2}), {.dtype = xp::float32});
  const Array shared = xp::asarray(vector_of<double>({3, 4}), {.dtype = xp::float64});
  static_assert(std::is_same_v<decltype(converted), const Array>);
  EXPECT_TRUE(matches(converted, Tensor(xp::float32, {2}, {1, 2})));
  EXPECT_TRUE(has_values(shared, {3, 4}));
}

TEST(Asarray, WritesIntoOut) {
  const auto y = vector_of<double>({0, 0});
  EXPECT_EQ(xp::asarray(std::vector{1.0, 2.0}, xp::out(y)).data(), y.data());
  EXPECT_TRUE(has_values(y, {1, 2}));
  EXPECT_TRUE(has_values(xp::asarray(Exec(), vector_of<double>({3, 4}), xp::out(y)), {3, 4}));
  EXPECT_THROW(xp::asarray(std::vector{1.0, 2.0, 3.0}, xp::out(y)), xp::ShapeError);
}

TEST(Astype, CopiesUnlessToldNotTo) {
  const auto x = vector_of<double>({1.9, -1.9});
  const auto truncated = xp::astype<int>(Exec(), x);
  static_assert(is_managed_view<decltype(truncated), int*>);
  EXPECT_TRUE(has_values(truncated, {1, -1}));
  EXPECT_NE(xp::astype<double>(x).data(), x.data());
  EXPECT_NE(xp::astype(x, xp::float64).data(), x.data());
  EXPECT_EQ(xp::astype<double>(x, {.copy = false}).data(), x.data());
  EXPECT_EQ(xp::astype(x, xp::float64, {.copy = false}).data(), x.data());
  EXPECT_TRUE(has_values(xp::astype(Exec(), x, xp::int8, {.copy = false}), {1, -1}));
}

TEST(Astype, SaturatesInfinitiesAndGivesZeroForNan) {
  const Array x = doubles({not_a_number, infinity, -infinity, 1e300, -1e300});
  for (const DType dtype : index_dtypes) {
    const long double low = lowest(dtype);
    const long double high = highest(dtype);
    EXPECT_TRUE(has_values(xp::astype(x, dtype), {0, high, low, high, low}));
  }
}

TEST(Astype, CastsEdgeValuesBetweenAllDtypes) {
  for (const DType from : all_dtypes) {
    const Tensor edges = edge_values(from);
    const Array x = upload(edges);
    for (const DType to : all_dtypes) {
      SCOPED_TRACE(describe(from, "to", to));
      if (xp::detail::is_complex(from) && !xp::detail::is_complex(to) && to != xp::bool_) {
        EXPECT_THROW(xp::astype(x, to), xp::TypeError);
      } else {
        EXPECT_TRUE(matches(xp::astype(x, to), reference::astype(edges, to)));
      }
    }
  }
}

TEST(Astype, MatchesTheReferenceAtAnyRankLayoutAndSize) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const DType from = random.pick(all_dtypes);
    const DType to = random.pick(all_dtypes);
    if (!xp::detail::casts_to(from, to)) continue;
    const Shape shape = seed < 12 ? Shape{701, 3, 41} : random.shape(seed % 9);
    const Tensor values = random.whole_numbers(from, shape);
    const Tensor expected = reference::astype(values, to);
    const Array x = read_only(upload(values, random));
    const Array y = dirty_out(expected, random);
    EXPECT_TRUE(matches(xp::astype(x, to), expected));
    xp::astype(x, xp::out(y));
    EXPECT_TRUE(was_written(y, expected));
  }
}

TEST(Astype, OutMayAliasTheSource) {
  Random random(1);
  for (const int64_t size : {5, 100000}) {
    const Array x = upload(random.whole_numbers(xp::float64, {size}));
    const Tensor expected = download(reversed(x));
    EXPECT_TRUE(matches(xp::astype(reversed(x), xp::out(x)), expected));
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
