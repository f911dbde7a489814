// as_strided, and the windows that it refuses.

#include <gmock/gmock.h>

#include <cstdint>

#include "support/arrays.hpp"
#include "support/limits.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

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
