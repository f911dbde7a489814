// A device's threads each take four elements of a large array, from four parts of its longest axis.
// These shapes leave those parts uneven. The host's kernels must give the same.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::slice;

const Shape uneven_shapes[] = {
    {65537}, {3, 21849}, {21849, 3}, {41, 39, 42}, {4, 4, 5, 4, 4, 4, 4, 4}};

template <class Formula>
Tensor tabulated(DType dtype, const Shape& shape, const Formula& formula) {
  Tensor result(dtype, shape);
  for (int64_t k = 0; k < result.size(); ++k) result.set_real(k, formula(k));
  return result;
}

TEST(Packs, MapsAndCopiesReachEveryElementOnce) {
  Random random(1);
  for (const Shape& shape : uneven_shapes) {
    SCOPED_TRACE(describe(shape));
    const Tensor a = random.whole_numbers(xp::float32, shape);
    const Tensor b = random.whole_numbers(xp::int16, shape);
    const Array x = upload(a, random);
    const Array y = upload(b, random);
    const auto smaller = [&](int64_t k) { return a.real(k) < b.real(k) ? a.real(k) : 7; };
    EXPECT_TRUE(matches(xp::where(x < y, x, 7), tabulated(xp::float32, shape, smaller)));
    EXPECT_TRUE(matches(xp::astype(x, xp::float64),
                        tabulated(xp::float64, shape, [&](int64_t k) { return a.real(k); })));
    x += y;
    const auto sum = [&](int64_t k) { return a.real(k) + b.real(k); };
    EXPECT_TRUE(was_written(x, tabulated(xp::float32, shape, sum)));
    x.set({xp::ellipsis}, 3);
    EXPECT_TRUE(was_written(x, tabulated(xp::float32, shape, [](int64_t) { return 3; })));
  }
}

TEST(Packs, AMaskNumbersItsEntriesInRowMajorOrder) {
  Random random(2);
  for (const Shape& shape : uneven_shapes) {
    const Tensor mask = tabulated(xp::bool_, shape, [&](int64_t) { return random.below(2); });
    int64_t count = 0;
    const Tensor expected =
        tabulated(xp::int32, shape, [&](int64_t k) { return mask.real(k) != 0 ? ++count : 0; });
    const Array x = upload(Tensor(xp::int32, shape), random);
    xp::setitem_at(x, upload(mask, random), upload(progression(xp::int32, count, 1, 1)));
    EXPECT_TRUE(was_written(x, expected)) << shape;
  }
}

TEST(Packs, OneBadIndexIsFoundWhereverItLies) {
  constexpr int64_t count = 65537;
  constexpr int64_t part = 16416;
  const Array table = zeros_of(xp::float64, {5});
  for (const int64_t place :
       {int64_t{0}, part - 33, part - 32, part - 1, part, 3 * part, count - 1}) {
    const Array indices =
        upload(tabulated(xp::int32, {count}, [&](int64_t k) { return k == place ? 5 : k % 5; }));
    EXPECT_THROW(xp::take(table, indices, 0), xp::IndexError) << place;
    EXPECT_THROW(xp::add_at(table, indices, 1), xp::IndexError) << place;
  }
  EXPECT_TRUE(has_values(table, {0, 0, 0, 0, 0}));
}

// A deterministic sum skips its sort if the indices seem never to fall.
TEST(Packs, OneFallOfTheIndicesIsFoundWhereverItLies) {
  constexpr int64_t count = 65537;
  for (const int64_t place : {int64_t{1}, int64_t{16384}, int64_t{16385}, count - 1}) {
    const Array indices =
        upload(tabulated(xp::int32, {count}, [&](int64_t k) { return k == place ? 0 : 1; }));
    EXPECT_TRUE(has_values(xp::segment_sum(xp::ones({count}), indices, 2, {.deterministic = true}),
                           {1, count - 1}))
        << place;
  }
}

TEST(Packs, WideRowsAreAddedAtAnyAlignment) {
  Random random(3);
  const Tensor indices = tabulated(
      xp::int64, {1003}, [&](int64_t k) { return random.one_in(9) ? -1 : k / 3 * 7 % 50; });
  for (const auto& [first, width] : {std::pair(0, 8), {4, 12}, {1, 8}, {0, 7}}) {
    const Tensor values = random.whole_numbers(xp::float32, {indices.size(), width});
    Tensor expected(xp::float32, {50, 16});
    for (int64_t k = 0; k < values.size(); ++k) {
      const int64_t slot = static_cast<int64_t>(indices.real(k / width)) * 16 + first + k % width;
      if (slot >= 0) expected.set_real(slot, expected.real(slot) + values.real(k));
    }
    const Array table = zeros_of(xp::float32, expected.shape());
    xp::add_at(table(xp::ellipsis, slice(first, first + width)), upload(indices), upload(values),
               {xp::Indices::skip_negative});
    EXPECT_TRUE(matches(table, expected)) << first << ' ' << width;
  }
}

TEST(Packs, ANanOfEitherSignWinsAMaximumAndAMinimum) {
  const long double nan = not_a_number;
  for (const DType dtype : float_dtypes) {
    const Values start{nan, -nan, 1, -1, 0.0L, -0.0L, -2};
    const Array indices = ints({0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 6});
    const Array values = array_of(dtype, {5, 5, -nan, nan, -0.0L, 0.0L, -3, -5, -5, 9, -9, -1});
    const Array largest = array_of(dtype, start);
    const Array smallest = array_of(dtype, start);
    xp::maximum_at(largest, indices, values);
    xp::minimum_at(smallest, indices, values);
    EXPECT_TRUE(has_values(largest, {nan, nan, nan, nan, 0.0L, 0.0L, -1}));
    EXPECT_TRUE(has_values(smallest, {nan, nan, nan, nan, -0.0L, -0.0L, -3}));
  }
}

TEST(Packs, ALongScanTakesShortBlocks) {
  constexpr int64_t count = (1 << 20) + 3;
  const Array sums = xp::cumulative_sum(upload(progression(xp::int64, count, 0, 1)));
  EXPECT_TRUE(
      matches(sums, tabulated(xp::int64, {count}, [](int64_t k) { return k * (k + 1) / 2; })));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
