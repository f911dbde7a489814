// take and take_along_axis.

#include <cstdint>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

void expect_take(Random& random, const Shape& shape, int axis, int64_t count) {
  const DType dtype = random.pick(all_dtypes);
  const xp::Indices mode = random.pick(index_modes);
  const Tensor values = random.whole_numbers(dtype, shape);
  const Tensor chosen = random.indices(random.pick(index_dtypes), {count}, shape[axis], mode);
  const Tensor expected = reference::take(values, chosen, axis, mode);
  const Array x = read_only(upload(values, random));
  const Array indices = read_only(upload(chosen, random));
  EXPECT_TRUE(matches(xp::take(x, indices, axis, {.indices = mode}), expected));

  const xp::IndexPlan plan(indices, shape[axis], {.indices = mode});
  const Array y = dirty_out(expected, random);
  xp::take(x, plan, axis - shape.size(), xp::out(y));
  EXPECT_TRUE(was_written(y, expected));
}

void expect_take_along_axis(Random& random, const Shape& shape, const Shape& index_shape,
                            int axis) {
  const DType dtype = random.pick(all_dtypes);
  const xp::Indices mode = random.pick(index_modes);
  const Tensor values = random.whole_numbers(dtype, shape);
  const Tensor chosen = random.indices(random.pick(index_dtypes), index_shape, shape[axis], mode);
  const Tensor expected = reference::take_along_axis(values, chosen, axis, mode);
  const Array x = read_only(upload(values, random));
  const Array indices = read_only(upload(chosen, random));
  EXPECT_TRUE(matches(xp::take_along_axis(x, indices, axis, {.indices = mode}), expected));

  const Array y = dirty_out(expected, random);
  const Array repeated_x = broadcast(x, with_extent(expected.shape(), axis, shape[axis]));
  xp::take_along_axis(repeated_x, broadcast(indices, expected.shape()), axis - shape.size(),
                      xp::out(y), {.indices = mode});
  EXPECT_TRUE(was_written(y, expected));
}

TEST(Gather, WrapsOnceAndNoFurther) {
  const Array x = doubles({10, 20, 30});
  EXPECT_TRUE(has_values(xp::take(x, ints({-3, -1, 0, 2})), {10, 30, 10, 30}));
  EXPECT_THROW(xp::take(x, ints({-4})), xp::IndexError);
  EXPECT_THROW(xp::take_along_axis(x, ints({-4})), xp::IndexError);
}

TEST(Gather, IndexPastTheEnd) {
  const Array x = doubles({10, 20, 30});
  for (const DType dtype : index_dtypes) {
    EXPECT_THROW(xp::take_along_axis(x, array_of(dtype, {3})), xp::IndexError);
    EXPECT_THROW(xp::take(x, array_of(dtype, {3})), xp::IndexError);
  }
  EXPECT_THROW(xp::take(doubles({}), ints({0})), xp::IndexError);
}

TEST(Gather, PaddingReadsAsZero) {
  const xp::IndexOptions skip{.indices = xp::Indices::skip_negative};
  const Array x = doubles({not_a_number, 20, infinity});
  EXPECT_TRUE(has_values(xp::take(x, ints({-1, 1, -100}), 0, skip), {0, 20, 0}));
  EXPECT_TRUE(has_values(xp::take_along_axis(x, ints({-1, 1, -100}), 0, skip), {0, 20, 0}));
  EXPECT_TRUE(has_values(xp::take(doubles({}), ints({-1}), 0, skip), {0}));
  EXPECT_THROW(xp::take(x, ints({3}), 0, skip), xp::IndexError);
}

TEST(Gather, HugeIndicesAreOutOfRange) {
  const Array x = doubles({10, 20, 30});
  for (const DType dtype : index_dtypes) {
    SCOPED_TRACE(describe(dtype));
    const Array huge = array_of(dtype, {highest(dtype)});
    EXPECT_THROW(xp::take(x, huge), xp::IndexError);
    EXPECT_THROW(xp::take(x, huge, 0, {.indices = xp::Indices::skip_negative}), xp::IndexError);
    EXPECT_THROW(xp::take_along_axis(x, huge), xp::IndexError);
  }
  EXPECT_THROW(xp::take(x, array_of(xp::int64, {0x1p32L})), xp::IndexError);
  EXPECT_THROW(xp::take(x, array_of(xp::int64, {lowest(xp::int64)})), xp::IndexError);
}

TEST(Gather, NarrowIndicesAreWidenedBeforeTheyWrap) {
  Tensor values(xp::float64, {1000});
  values.set_real(999, 7);
  values.set_real(872, 8);
  EXPECT_TRUE(has_values(xp::take(upload(values), array_of(xp::int8, {-1, -128})), {7, 8}));
}

TEST(Gather, FindsABadIndexAtTheEndOfALongList) {
  Tensor chosen(xp::int32, {200000});
  chosen.set_real(chosen.size() - 1, 3);
  EXPECT_THROW(xp::take(zeros_of(xp::float64, {3, 3}), upload(chosen), 0), xp::IndexError);
  EXPECT_THROW(xp::take_along_axis(doubles({1, 2, 3}), upload(chosen)), xp::IndexError);
}

TEST(Gather, RefusesWrongOperands) {
  const Array x = zeros_of(xp::float64, {2, 3});
  const Array square = zeros_of(xp::int32, {3, 3});
  EXPECT_THROW(xp::take(x, ints({0}), 2), xp::ShapeError);
  EXPECT_THROW(xp::take(x, ints({0}), -3), xp::ShapeError);
  EXPECT_THROW(xp::take(x, ints({0})), xp::Error);
  EXPECT_THROW(xp::take(x, square, 0), xp::ShapeError);
  EXPECT_THROW(xp::take(x, doubles({0}), 0), xp::TypeError);
  EXPECT_THROW(xp::take(x, bools({0}), 0), xp::TypeError);
  EXPECT_THROW(xp::take_along_axis(x, ints({0}), 0), xp::ShapeError);
  EXPECT_THROW(xp::take_along_axis(x, square, 1), xp::ShapeError);
  EXPECT_THROW(xp::take_along_axis(x, square, 2), xp::ShapeError);
  EXPECT_THROW(xp::take_along_axis(x, x, 0), xp::TypeError);
}

TEST(Gather, RefusesAWrongOut) {
  const Array x = doubles({1, 2});
  const Array indices = ints({1, 0});
  EXPECT_THROW(xp::take(x, indices, 0, xp::out(doubles({0}))), xp::ShapeError);
  EXPECT_THROW(xp::take(x, indices, 0, xp::out(ints({0, 0}))), xp::TypeError);
  EXPECT_THROW(xp::take(x, indices, 0, xp::out(read_only(doubles({0, 0})))), xp::ValueError);
  EXPECT_THROW(xp::take(x, indices, 0, xp::out(broadcast(doubles({0}), {2}))), xp::ValueError);
}

TEST(Gather, OutMayAliasEitherInput) {
  Random random(1);
  for (const int64_t size : {7, 100000}) {
    const Tensor values = random.whole_numbers(xp::int64, {size});
    const Tensor chosen = random.indices(xp::int64, {size}, size);
    const Tensor expected = reference::take(values, chosen, 0, xp::Indices::wrap);
    const Array x = upload(values);
    const Array indices = upload(chosen);
    EXPECT_TRUE(matches(xp::take(x, indices, 0, xp::out(x)), expected));
    overwrite(x, values);
    EXPECT_TRUE(matches(xp::take_along_axis(x, indices, 0, xp::out(reversed(indices))), expected));
  }
}

TEST(TakeAlongAxis, BroadcastsBothWays) {
  Random random(1);
  const Tensor x = random.whole_numbers(xp::float64, {3, 4, 1});
  const Tensor indices = random.indices(xp::int32, {1, 2, 5}, 4);
  const Array y = xp::take_along_axis(upload(x), upload(indices), 1);
  EXPECT_EQ(y.shape(), Shape({3, 2, 5}));
  EXPECT_TRUE(matches(y, reference::take_along_axis(x, indices, 1, xp::Indices::wrap)));
}

TEST(Gather, MatchesTheReferenceOnSmallShapes) {
  for (int seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const int rank = 1 + seed % xp::max_rank;
    const int axis = random.below(rank);
    Shape shape = random.shape(rank);
    if (shape[axis] == 0) shape[axis] = 1;
    expect_take(random, shape, axis, random.between(0, 9));

    Shape index_shape = with_extent(shape, axis, random.between(0, 5));
    for (int other = 0; other < rank; ++other) {
      if (other != axis && random.one_in(3)) (random.one_in(2) ? shape : index_shape)[other] = 1;
    }
    expect_take_along_axis(random, shape, index_shape, axis);
  }
}

TEST(Take, MatchesTheReferenceAtParallelSizes) {
  Random random(1);
  for (const int64_t width : {1, 2, 3, 4, 5, 8, 17, 32, 300}) {
    SCOPED_TRACE(describe("width", width));
    expect_take(random, {500, width}, 0, 70001 / width);
    expect_take(random, {width, 500}, 1, 70001 / width);
  }
  expect_take(random, {3000, 7, 3}, 1, 9);
  expect_take(random, {2, 60001}, 0, 3);
}

TEST(TakeAlongAxis, MatchesTheReferenceAtParallelSizes) {
  Random random(2);
  expect_take_along_axis(random, {1000}, {200003}, 0);
  expect_take_along_axis(random, {3001, 40}, {3001, 30}, 1);
  expect_take_along_axis(random, {40, 3001}, {30, 3001}, 0);
  expect_take_along_axis(random, {900, 3}, {30001, 1}, 0);
  expect_take_along_axis(random, {50, 9, 1}, {1, 31, 50}, 1);
}

TEST(DISABLED_Large, Int32IndicesReachPast2To31Elements) {
  constexpr int64_t last = int64_t{1} << 21;
  const Array x = Kokkos::View<std::int8_t**, Kokkos::LayoutRight>("x", last + 1, 1024);
  const Array indices = ints({last});
  xp::add_at(x, indices, 5);
  EXPECT_TRUE(has_values(restride(x, {1024}, {1}, last * 1024), Values(1024, 5.0L)));
  EXPECT_TRUE(has_values(xp::take(x, indices, 0), Values(1024, 5.0L)));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
