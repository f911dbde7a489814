#include <gmock/gmock.h>

#include "support/arrays.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

struct Blend {
  double scale;
  KOKKOS_FUNCTION double operator()(double a, float b, int c) const {
    return scale * a + b * static_cast<double>(c);
  }
};

struct IsPositive {
  KOKKOS_FUNCTION bool operator()(double a) const { return a > 0; }
};

TEST(Map, BroadcastsViewsOfAnyLayout) {
  Random random(1);
  for (const int64_t rows : {0, 1, 7, 9000}) {
    const Tensor a = random.whole_numbers(xp::float64, {2, rows, 3});
    const Tensor b = random.whole_numbers(xp::float32, {rows, 1});
    const Tensor c = random.whole_numbers(xp::int32, {3});
    Values expected;
    for (int64_t k = 0; k < a.size(); ++k)
      expected.push_back(2 * a.real(k) + b.real(k / 3 % rows) * c.real(k % 3));
    for (const Strides& strides : {row_major(a.shape()), column_major(a.shape())}) {
      const Array arrays[] = {upload(a, strides), upload(b), upload(c)};
      const Kokkos::View<double***> y =
          xp::map(Blend{2}, xp::as_view<const double***>(arrays[0]),
                  xp::as_view<float**>(arrays[1]), xp::as_view<int*>(arrays[2]));
      EXPECT_TRUE(has_values(y, expected));
    }
  }
}

TEST(Map, TakesAnInstanceAndOutAndRunsOneKernel) {
  const auto x = xp::linspace<double>(-1, 1, 100000);
  const auto y = xp::empty<bool>(100000);
  const Trace trace = record([&] { xp::map(Exec(), IsPositive{}, x, xp::out(y)); });
  EXPECT_EQ(xp::count_nonzero(y).item<int>(), 50000);
  EXPECT_LE(trace.kernels.size(), 1U);
  EXPECT_THAT(trace.outermost_regions, testing::ElementsAre("xp::map"));
  EXPECT_THAT(trace.allocations, testing::IsEmpty());
  EXPECT_TRUE(has_values(xp::map(IsPositive{}, xp::asarray(2.0)), {1}));
}

TEST(Map, ReadsAnOverlappingInputAsItWas) {
  const auto x = xp::asarray({{1.0, 2.0}, {3.0, 4.0}});
  xp::map(Blend{1}, xp::swapaxes(x, 0, 1), xp::ones<float>(1), xp::ones<int>(2), xp::out(x));
  EXPECT_TRUE(has_values(x, {2, 4, 3, 5}));
  EXPECT_THROW(xp::map(Blend{1}, x, xp::ones<float>(3), xp::ones<int>(2)), xp::ShapeError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
