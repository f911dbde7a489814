// What add_at, maximum_at, minimum_at, scatter_sum and setitem_at mean, case by case.

#include <gmock/gmock.h>

#include <cstdint>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

TEST(AddAt, NegativeIndexWrapsAndIsLeftUnchanged) {
  const Array indices = ints({-1});
  EXPECT_TRUE(has_values(xp::add_at(doubles({1}), indices, 1), {2}));
  EXPECT_TRUE(has_values(indices, {-1}));
  EXPECT_THROW(xp::add_at(doubles({1}), ints({-2}), 1), xp::IndexError);
}

TEST(AddAt, DropsPaddingButStillChecksTheUpperEnd) {
  const xp::IndexOptions skip{.indices = xp::Indices::skip_negative};
  const Array x = doubles({1, 2});
  xp::add_at(x, ints({-1, 1, -9}), doubles({not_a_number, 10, infinity}), skip);
  EXPECT_THROW(xp::add_at(x, ints({0, 2}), 1, skip), xp::IndexError);
  EXPECT_TRUE(has_values(x, {1, 12}));
}

TEST(AddAt, MessageNamesTheCallTheArgumentAndTheValues) {
  for (const int64_t count : {18, 200000}) {
    Tensor indices(xp::int32, {count});
    indices.set_real(17, 40);
    const auto call = [&] { xp::add_at(zeros_of(xp::float64, {32}), upload(indices), 1); };
    EXPECT_THAT(call,
                testing::ThrowsMessage<xp::IndexError>(testing::StrEq(
                    "xp::add_at: indices[17] = 40 is out of range for axis 0 of x, of extent 32")));
  }
}

TEST(AddAt, HugeUnsignedIndexIsOutOfRangeAndReportedAsGiven) {
  const Array indices = array_of(xp::uint64, {highest(xp::uint64)});
  for (const xp::Indices mode : {xp::Indices::wrap, xp::Indices::skip_negative}) {
    const auto call = [&] { xp::add_at(doubles({1}), indices, 1, {.indices = mode}); };
    EXPECT_THAT(call,
                testing::ThrowsMessage<xp::IndexError>(testing::HasSubstr("18446744073709551615")));
  }
}

TEST(AddAt, NarrowIndexOverABlockEdge) {
  Tensor values(xp::float64, {8193});
  values.set_real(0, 10);
  values.set_real(1, 5);
  values.set_real(8192, 100);
  EXPECT_TRUE(
      has_values(xp::add_at(doubles({0}), zeros_of(xp::int16, {8193}), upload(values)), {115}));
}

TEST(AddAt, OverlappingValuesActAsIfCopiedFirst) {
  const Array a = doubles({1, 2, 3});
  EXPECT_TRUE(has_values(xp::add_at(a, ints({1, 2, 0}), a), {4, 3, 5}));
  const Array first = restride(a, {}, {});
  EXPECT_TRUE(has_values(xp::add_at(a, ints({0, 0, 1}), first), {12, 7, 5}));
}

TEST(AddAt, IndicesMayBeTheDestination) {
  const Array a = ints({1, 2, 0});
  EXPECT_TRUE(has_values(xp::add_at(a, a, 100), {101, 102, 100}));
}

TEST(AddAt, IntegersWrapAndBoolsAreOred) {
  for (const DType dtype : index_dtypes) {
    EXPECT_TRUE(
        has_values(xp::add_at(array_of(dtype, {highest(dtype)}), ints({0}), 1), {lowest(dtype)}));
  }
  EXPECT_TRUE(
      has_values(xp::add_at(bools({0, 1, 0}), ints({0, 0, 1, 2}), bools({1, 1, 1, 0})), {1, 1, 0}));
}

TEST(AddAt, ValuesMayWidenButNeverNarrow) {
  const Array indices = ints({0});
  EXPECT_TRUE(has_values(xp::add_at(doubles({0x1p30}), indices, array_of(xp::float32, {0.5})),
                         {0x1p30 + 0.5}));
  EXPECT_THROW(xp::add_at(array_of(xp::float32, {0}), indices, doubles({1})), xp::TypeError);
  EXPECT_THROW(xp::add_at(ints({0}), indices, array_of(xp::int64, {1})), xp::TypeError);
  EXPECT_THROW(xp::add_at(ints({0}), indices, array_of(xp::uint32, {1})), xp::TypeError);
  EXPECT_THROW(xp::add_at(array_of(xp::uint64, {0}), indices, ints({1})), xp::TypeError);
  EXPECT_THROW(xp::add_at(doubles({0}), indices, array_of(xp::complex64, {1})), xp::TypeError);
}

TEST(AddAt, ScalarAdoptsTheDtypeIfItFits) {
  const Array indices = ints({0});
  const Array x = array_of(xp::int8, {0});
  EXPECT_THROW(xp::add_at(x, indices, 1.5), xp::ValueError);
  EXPECT_THROW(xp::add_at(x, indices, 300), xp::ValueError);
  EXPECT_THROW(xp::add_at(array_of(xp::uint64, {0}), indices, -1), xp::ValueError);
  EXPECT_TRUE(has_values(xp::add_at(x, indices, -128), {-128}));
  EXPECT_TRUE(has_values(xp::add_at(array_of(xp::float32, {0}), indices, 0.1), {0.1}));
  EXPECT_TRUE(has_values(xp::add_at(array_of(xp::int64, {0}), indices, (int64_t{1} << 62) + 1),
                         {0x1p62L + 1}));
}

TEST(AddAt, RefusesWrongOperands) {
  const Array x = zeros_of(xp::float64, {4, 3});
  const Array indices = ints({0, 1});
  EXPECT_THROW(xp::add_at(x, indices, zeros_of(xp::float64, {3, 3})), xp::ShapeError);
  EXPECT_THROW(xp::add_at(x, indices, zeros_of(xp::float64, {2, 2})), xp::ShapeError);
  EXPECT_THROW(xp::maximum_at(x, indices, doubles({1, 2})), xp::ShapeError);
  EXPECT_THROW(xp::add_at(x, zeros_of(xp::int32, {2, 1}), 1), xp::ShapeError);
  EXPECT_THROW(xp::add_at(zeros_of(xp::float64, {}), indices, 1), xp::ShapeError);
  EXPECT_THROW(xp::add_at(x, bools({0}), 1), xp::TypeError);
  EXPECT_THROW(xp::add_at(x, doubles({0}), 1), xp::TypeError);
  EXPECT_THROW(xp::maximum_at(zeros_of(xp::complex64, {2}), indices, 1), xp::TypeError);
}

TEST(Destination, ReadOnlyOrSelfOverlappingIsRefused) {
  const Array memory = doubles({1, 2, 3, 4});
  for (const Array& x :
       {read_only(restride(memory, {2, 2}, {2, 1})), restride(memory, {2, 2}, {0, 1}),
        restride(memory, {2, 2}, {1, 1}), restride(memory, {2, 2}, {1, -1}, 1)}) {
    EXPECT_THROW(xp::add_at(x, ints({0}), 1), xp::ValueError);
    EXPECT_THROW(xp::maximum_at(x, ints({0}), 9), xp::ValueError);
    EXPECT_THROW(xp::minimum_at(x, ints({0}), 0), xp::ValueError);
    EXPECT_THROW(xp::setitem_at(x, bools({1, 0}), 0), xp::ValueError);
  }
  EXPECT_TRUE(has_values(memory, {1, 2, 3, 4}));
}

TEST(Destination, OddStridesAreFineWhereNoElementsOverlap) {
  const Array memory = doubles({1, 2});
  EXPECT_NO_THROW(xp::add_at(restride(memory, {3, 0}, {0, 0}), ints({2}), 1));
  EXPECT_NO_THROW(xp::setitem_at(restride(memory, {2, 0}, {0, 0}), bools({1, 1}), 1));
  xp::add_at(restride(memory, {1, 2}, {0, 1}), ints({0}), 1);
  EXPECT_TRUE(has_values(memory, {2, 3}));
}

TEST(Destination, IsUnchangedWhenTheLastIndexIsBad) {
  Random random(1);
  for (const int64_t count : {5, 100000}) {
    for (const bool deterministic : {false, true}) {
      const xp::IndexOptions options{.deterministic = deterministic};
      const Tensor before = random.whole_numbers(xp::float64, {50, 3});
      Tensor chosen = random.indices(xp::int32, {count}, 50);
      chosen.set_real(count - 1, 50);
      const Array x = upload(before);
      const Array indices = upload(chosen);
      const Array values = upload(random.whole_numbers(xp::float64, {count, 3}));
      const Array column = restride(indices, {count, 1}, {1, 1});
      EXPECT_THROW(xp::add_at(x, indices, values, options), xp::IndexError);
      EXPECT_THROW(xp::maximum_at(x, indices, values, options), xp::IndexError);
      EXPECT_THROW(xp::minimum_at(x, indices, values, options), xp::IndexError);
      EXPECT_THROW(xp::scatter_sum(x, 0, column, values, options), xp::IndexError);
      EXPECT_TRUE(matches(x, before));
      // Nothing of the failed calls may linger in reused scratch.
      chosen.set_real(count - 1, 0);
      EXPECT_TRUE(matches(xp::add_at(x, upload(chosen), values, options),
                          reference::combine_at(reference::Combine::sum, before, chosen,
                                                download(values), xp::Indices::wrap)));
    }
  }
}

TEST(Extremum, NanPropagatesInAnyOrder) {
  const Array indices = ints({0, 0});
  for (const DType dtype : float_dtypes) {
    for (const Values& values :
         {Values{not_a_number, 5}, Values{5, not_a_number}, Values{-not_a_number, 5}}) {
      const Array updates = array_of(dtype, values);
      EXPECT_TRUE(
          has_values(xp::maximum_at(array_of(dtype, {0}), indices, updates), {not_a_number}));
      EXPECT_TRUE(
          has_values(xp::minimum_at(array_of(dtype, {0}), indices, updates), {not_a_number}));
    }
    EXPECT_TRUE(
        has_values(xp::maximum_at(array_of(dtype, {not_a_number}), indices, 5), {not_a_number}));
  }
}

TEST(Extremum, OrdersSignedZeros) {
  const Array indices = ints({0, 1});
  EXPECT_TRUE(has_values(xp::maximum_at(doubles({-infinity}), ints({0}), doubles({-0.0})), {-0.0}));
  EXPECT_TRUE(has_values(xp::maximum_at(doubles({-0.0, 0}), indices, doubles({0, -0.0})), {0, 0}));
  EXPECT_TRUE(
      has_values(xp::minimum_at(doubles({-0.0, 0}), indices, doubles({0, -0.0})), {-0.0, -0.0}));
}

TEST(Extremum, StartsFromTheDestination) {
  const Array x = doubles({-infinity, -infinity});
  EXPECT_TRUE(has_values(xp::maximum_at(x, ints({0, 1, 0}), doubles({-.1, -.2, -.3})), {-.1, -.2}));
}

TEST(Extremum, ComparesLargeIntegersExactly) {
  for (const DType dtype : index_dtypes) {
    const long double low = lowest(dtype);
    const long double high = highest(dtype);
    const Array values = array_of(dtype, {high - 1, high, low, low + 1});
    const Array indices = ints({0, 0, 0, 0});
    EXPECT_TRUE(has_values(xp::maximum_at(array_of(dtype, {1}), indices, values), {high}));
    EXPECT_TRUE(has_values(xp::minimum_at(array_of(dtype, {1}), indices, values), {low}));
  }
}

TEST(Extremum, UntouchedSlotsKeepTheirBits) {
  const Tensor before(xp::float64, {5}, {1, -0.0, -infinity, infinity, -not_a_number});
  for (const int64_t count : {1, 100000}) {
    const Array x = upload(before);
    const Array indices = zeros_of(xp::int32, {count});
    xp::maximum_at(x, indices, 1);
    xp::minimum_at(x, indices, 1);
    EXPECT_EQ(download(x).bytes(), before.bytes());
  }
}

TEST(ScatterSum, EmptySourceGivesACopyOfTheInput) {
  Random random(1);
  const Tensor values = random.whole_numbers(xp::float64, {4, 5, 2});
  const Array input = upload(values);
  const Array y =
      xp::scatter_sum(input, 2, zeros_of(xp::int32, {4, 5, 0}), zeros_of(xp::float64, {4, 5, 0}));
  EXPECT_NE(y.data(), input.data());
  EXPECT_TRUE(matches(y, values));
}

TEST(ScatterSum, StrideZeroIndexAndTransposedSource) {
  const Array index = broadcast(array_of(xp::int32, {3, 1}, {0, 0, 2}), {3, 2});
  const Array src = xp::swapaxes(array_of(xp::float64, {2, 3}, {1, 2, 3, 4, 5, 6}), 0, 1);
  EXPECT_TRUE(has_values(xp::scatter_sum(zeros_of(xp::float64, {3, 2}), 0, index, src),
                         {3, 9, 0, 0, 3, 6}));
}

TEST(ScatterSum, RefusesWrongOperands) {
  const Array input = zeros_of(xp::float64, {3, 2});
  const Array index = zeros_of(xp::int32, {4, 1});
  const Array src = zeros_of(xp::float64, {4, 2});
  const Array thin = zeros_of(xp::float64, {4, 1});
  EXPECT_THROW(xp::scatter_sum(input, 2, index, src), xp::ShapeError);
  EXPECT_THROW(xp::scatter_sum(input, 0, index, thin), xp::ShapeError);
  EXPECT_THROW(xp::scatter_sum(input, 0, zeros_of(xp::int32, {3, 2}), src), xp::ShapeError);
  EXPECT_THROW(xp::scatter_sum(input, 0, index, zeros_of(xp::float64, {1, 2})), xp::ShapeError);
  EXPECT_THROW(xp::scatter_sum(input, 0, index, src, xp::out(src)), xp::ShapeError);
  EXPECT_THROW(xp::scatter_sum(input, 0, thin, src), xp::TypeError);
  EXPECT_THROW(xp::scatter_sum(zeros_of(xp::float32, {3, 2}), 0, index, src), xp::TypeError);
}

TEST(SetitemAt, TakesAScalarOneRowOrARowPerTrueEntry) {
  const Array x = zeros_of(xp::float64, {3, 2});
  const Array mask = bools({1, 0, 1});
  EXPECT_TRUE(has_values(xp::setitem_at(x, mask, 7), {7, 7, 0, 0, 7, 7}));
  EXPECT_TRUE(has_values(xp::setitem_at(x, mask, doubles({1, 2})), {1, 2, 0, 0, 1, 2}));
  EXPECT_TRUE(has_values(xp::setitem_at(x, mask, array_of(xp::float64, {1, 2}, {3, 4})),
                         {3, 4, 0, 0, 3, 4}));
  EXPECT_TRUE(has_values(xp::setitem_at(x, mask, array_of(xp::float64, {2, 2}, {5, 6, 7, 8})),
                         {5, 6, 0, 0, 7, 8}));
}

TEST(SetitemAt, UsesValuesInRowMajorOrderWhateverTheLayouts) {
  const Shape shape{2, 2};
  const Array x = upload(Tensor(xp::float64, shape), column_major(shape));
  const Array mask = upload(Tensor(xp::bool_, shape, {0, 1, 1, 1}), column_major(shape));
  EXPECT_TRUE(has_values(xp::setitem_at(x, mask, doubles({1, 2, 3})), {0, 1, 2, 3}));
}

TEST(SetitemAt, WrongNumberOfValuesChangesNothing) {
  for (const int64_t count : {4, 100000}) {
    const Array x = zeros_of(xp::float64, {count});
    const Array mask = broadcast(bools({1}), {count});
    for (const int64_t given : {int64_t{0}, int64_t{2}, count - 1, count + 1}) {
      EXPECT_THROW(xp::setitem_at(x, mask, broadcast(doubles({1}), {given})), xp::ShapeError);
    }
    EXPECT_TRUE(matches(x, Tensor(xp::float64, {count})));
  }
}

TEST(SetitemAt, RefusesWrongOperands) {
  const Array x = zeros_of(xp::int8, {2, 3});
  const Array mask = bools({1, 0});
  EXPECT_THROW(xp::setitem_at(x, bools({1, 0, 1}), 1), xp::ShapeError);
  EXPECT_THROW(xp::setitem_at(x, zeros_of(xp::bool_, {2, 3, 1}), 1), xp::ShapeError);
  EXPECT_THROW(xp::setitem_at(x, mask, zeros_of(xp::int8, {2})), xp::ShapeError);
  EXPECT_THROW(xp::setitem_at(x, ints({1, 0}), 1), xp::TypeError);
  EXPECT_THROW(xp::setitem_at(x, mask, ints({1, 2, 3})), xp::TypeError);
  EXPECT_THROW(xp::setitem_at(x, mask, 300), xp::ValueError);
}

TEST(SetitemAt, ValuesAndMaskMayOverlapTheDestination) {
  const Array x = doubles({1, 2, 3, 4});
  EXPECT_TRUE(
      has_values(xp::setitem_at(x, bools({0, 1, 1, 1}), restride(x, {3}, {1})), {1, 1, 2, 3}));
  const Array flags = bools({1, 0, 1});
  EXPECT_TRUE(has_values(xp::setitem_at(flags, reversed(flags), false), {0, 0, 0}));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
