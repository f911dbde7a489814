// Reductions by id: bincount, the segment functions, and the IndexPlan that they share.

#include <cstddef>
#include <cstdint>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

void expect_bincount(Random& random, int64_t count, int64_t bins) {
  const xp::Indices mode = random.pick(index_modes);
  const xp::Indices drawn = mode == xp::Indices::wrap ? xp::Indices::unchecked : mode;
  const Tensor values = random.indices(random.pick(index_dtypes), {count}, bins, drawn);
  const DType dtype = random.pick(all_dtypes);
  const Tensor amounts = random.whole_numbers(dtype == xp::bool_ ? xp::float32 : dtype, {count});
  const Tensor one(xp::int64, {}, {1});
  const int64_t minlength = random.one_in(2) ? 0 : random.between(0, 2 * bins);
  const bool deterministic = random.one_in(2);
  const xp::BincountOptions options{
      .minlength = minlength, .indices = mode, .deterministic = deterministic};
  const Array x = read_only(upload(values, random));
  const Array weights = read_only(upload(amounts, random));
  const xp::IndexPlan plan(x, bins + 3, {.indices = mode});

  const Tensor counts = reference::bincount(values, one, minlength);
  const Tensor sums = reference::bincount(values, amounts, minlength);
  EXPECT_TRUE(matches(xp::bincount(x, options), counts));
  EXPECT_TRUE(matches(xp::bincount(x, weights, options), sums));
  EXPECT_TRUE(matches(xp::bincount(plan, weights, options), sums));
  const Array y = dirty_out(counts, random);
  xp::bincount(plan, xp::out(y));
  EXPECT_TRUE(was_written(y, counts));
  const Array z = dirty_out(sums, random);
  xp::bincount(x, weights, xp::out(z), {.indices = mode});
  EXPECT_TRUE(was_written(z, sums));
}

void expect_segments(Random& random, DType dtype, const Shape& shape, int64_t count, bool sort) {
  const xp::Indices mode = random.pick(index_modes);
  const bool deterministic = random.one_in(2);
  const xp::IndexOptions options{.indices = mode, .deterministic = deterministic};
  const Tensor drawn = random.indices(random.pick(index_dtypes), {shape[0]}, count, mode);
  const Tensor chosen = sort ? reference::sorted(drawn) : drawn;
  const Tensor values = random.whole_numbers(dtype, shape);
  const Array ids = read_only(upload(chosen, random));
  const Array data = read_only(upload(values, random));
  const xp::IndexPlan plan(ids, count, options);

  const auto expect = [&](const auto& function, const Tensor& expected, int ulps) {
    const Array direct = function(data, ids, count, options);
    const Array planned = function(data, plan, xp::out(dirty_out(expected, random)));
    EXPECT_TRUE(ulps == 0 ? matches(direct, expected) : is_close(direct, expected, ulps));
    EXPECT_TRUE(ulps == 0 ? matches(planned, expected) : is_close(planned, expected, ulps));
  };
  expect(xp::segment_sum, reference::segment_sum(values, chosen, count, mode), 0);
  if (xp::detail::is_complex(dtype)) return;
  expect(xp::segment_max, reference::segment_max(values, chosen, count, mode), 0);
  if (!xp::detail::is_float(dtype)) return;
  expect(xp::segment_mean, reference::segment_mean(values, chosen, count, mode), 2);
  expect(xp::segment_softmax, reference::segment_softmax(values, chosen, count, mode), 256);
}

TEST(Bincount, EmptyInput) {
  EXPECT_TRUE(matches(xp::bincount(ints({}), {.minlength = 2}), Tensor(xp::int64, {2})));
  EXPECT_TRUE(matches(xp::bincount(ints({})), Tensor(xp::int64, {0})));
}

TEST(Bincount, NegativeValueOrMinlengthThrows) {
  Tensor values(xp::int32, {200000});
  values.set_real(values.size() - 1, -1);
  EXPECT_THROW(xp::bincount(upload(values)), xp::ValueError);
  EXPECT_THROW(xp::bincount(ints({2, -1})), xp::ValueError);
  EXPECT_THROW(xp::bincount(ints({-1}), xp::out(zeros_of(xp::int64, {3}))), xp::ValueError);
  EXPECT_THROW(xp::bincount(ints({1}), {.minlength = -1}), xp::ValueError);
}

TEST(Bincount, LengthThatCannotBeAllocated) {
  for (const long double value : {highest(xp::int64), 0x1p61L, 0x1p56L}) {
    EXPECT_THROW(xp::bincount(array_of(xp::int64, {value})), xp::ValueError);
  }
  EXPECT_THROW(xp::bincount(ints({0}), {.minlength = int64_t{1} << 62}), xp::ValueError);
  EXPECT_THROW(xp::bincount(array_of(xp::uint64, {highest(xp::uint64)})), xp::Error);
}

TEST(Bincount, LargestNarrowValueGetsItsBin) {
  EXPECT_EQ(xp::bincount(array_of(xp::int8, {127})).size(), 128);
  EXPECT_EQ(xp::bincount(array_of(xp::uint8, {255})).size(), 256);
}

TEST(Bincount, FloatWeightsAccumulateInDouble) {
  for (const int64_t count : {5, 200001}) {
    Values amounts(static_cast<std::size_t>(count), 1.0L);
    amounts[0] = 0x1p24L;
    const Array x = zeros_of(xp::int32, {count});
    const Array weights = array_of(xp::float32, amounts);
    const Tensor expected(xp::float32, {1}, {count == 5 ? 16777220.0L : 16977216.0L});
    EXPECT_TRUE(matches(xp::bincount(x, weights), expected));
    EXPECT_TRUE(matches(xp::bincount(x, weights, {.deterministic = true}), expected));
    EXPECT_TRUE(matches(xp::bincount(xp::IndexPlan(x, 1), weights), expected));
  }
}

TEST(Bincount, OutFixesTheLength) {
  const Array y = array_of(xp::int64, {9, 9, 9});
  EXPECT_TRUE(has_values(xp::bincount(ints({1, 1}), xp::out(y)), {0, 2, 0}));
  EXPECT_THROW(xp::bincount(ints({3}), xp::out(y)), xp::IndexError);
  EXPECT_THROW(xp::bincount(xp::IndexPlan(ints({3}), 4), xp::out(y)), xp::IndexError);
}

TEST(Bincount, OutMayAliasEitherInput) {
  const Array x = array_of(xp::int64, {2, 2, 0});
  const Array weights = doubles({1, 2, 4});
  EXPECT_TRUE(has_values(xp::bincount(x, weights, xp::out(weights)), {4, 0, 3}));
  EXPECT_TRUE(has_values(xp::bincount(x, xp::out(x)), {1, 0, 2}));
}

TEST(Bincount, RefusesWrongOperands) {
  const Array x = ints({0, 1});
  EXPECT_THROW(xp::bincount(doubles({0})), xp::TypeError);
  EXPECT_THROW(xp::bincount(bools({0})), xp::TypeError);
  EXPECT_THROW(xp::bincount(x, bools({0, 1})), xp::TypeError);
  EXPECT_THROW(xp::bincount(x, xp::out(ints({0, 0}))), xp::TypeError);
  EXPECT_THROW(xp::bincount(zeros_of(xp::int32, {2, 2})), xp::ShapeError);
  EXPECT_THROW(xp::bincount(x, doubles({1})), xp::ShapeError);
  EXPECT_THROW(xp::bincount(x, xp::out(zeros_of(xp::int64, {2, 2}))), xp::ShapeError);
}

TEST(Bincount, MatchesTheReference) {
  for (int seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    expect_bincount(random, seed % 40, random.between(1, 30));
  }
  for (const int64_t bins : {1, 7, 256, 5000, 150000}) {
    SCOPED_TRACE(describe("bins", bins));
    Random random(bins);
    expect_bincount(random, 100003, bins);
  }
}

TEST(DISABLED_Large, BincountOf2To31Ones) {
  const Kokkos::View<std::int8_t*> ones("ones", std::size_t{1} << 31);
  Kokkos::deep_copy(ones, std::int8_t{1});
  EXPECT_TRUE(has_values(xp::bincount(Array(ones)), {0, 0x1p31L}));
}

TEST(IndexPlan, ChecksItsIndicesWhenBuilt) {
  EXPECT_THROW(xp::IndexPlan(ints({0, 3}), 3), xp::IndexError);
  EXPECT_THROW(xp::IndexPlan(ints({-4}), 3), xp::IndexError);
  EXPECT_THROW(xp::IndexPlan(ints({}), -1), xp::ValueError);
  EXPECT_THROW(xp::IndexPlan(doubles({0}), 3), xp::TypeError);
  EXPECT_THROW(xp::IndexPlan(zeros_of(xp::int32, {1, 1}), 3), xp::ShapeError);
}

TEST(IndexPlan, KeepsItsOwnIndicesAndMode) {
  const Array indices = ints({2, -1});
  const xp::IndexPlan plan(indices, 3, {.indices = xp::Indices::skip_negative});
  overwrite(indices, Tensor(xp::int32, {2}, {100, 100}));
  EXPECT_EQ(plan.size(), 2);
  EXPECT_EQ(plan.extent(), 3);
  EXPECT_TRUE(has_values(xp::take(doubles({1, 2, 3}), plan, 0), {3, 0}));
  EXPECT_TRUE(has_values(xp::add_at(doubles({1, 2, 3}), plan, 10), {1, 2, 13}));
}

TEST(IndexPlan, MustHaveTheExtentOfTheAxis) {
  const xp::IndexPlan plan(ints({0}), 3);
  for (const Array& x : {doubles({1, 2}), doubles({1, 2, 3, 4})}) {
    EXPECT_THROW(xp::take(x, plan, 0), xp::ShapeError);
    EXPECT_THROW(xp::add_at(x, plan, 1), xp::ShapeError);
    EXPECT_THROW(xp::maximum_at(x, plan, 1), xp::ShapeError);
    EXPECT_THROW(xp::segment_sum(doubles({1}), plan, x.size()), xp::ShapeError);
  }
}

TEST(IndexPlan, DoesNotMakeBinsWrap) {
  EXPECT_THROW(xp::bincount(xp::IndexPlan(ints({-1}), 3)), xp::ValueError);
}

TEST(IndexPlan, DefaultIsEmpty) {
  const xp::IndexPlan plan;
  EXPECT_EQ(plan.size(), 0);
  EXPECT_EQ(plan.extent(), 0);
  EXPECT_TRUE(has_values(xp::take(doubles({}), plan, 0), {}));
}

TEST(IndexPlan, ServesManyCallsOfDifferentWidthsAndDtypes) {
  Random random(1);
  const Tensor chosen = random.indices(xp::int32, {40000}, 700);
  const xp::IndexPlan plan(upload(chosen), 700);
  for (const int width : {3, 1, 4, 3}) {
    const Tensor values = random.whole_numbers(random.pick(all_dtypes), {40000, width});
    EXPECT_TRUE(matches(xp::add_at(zeros_of(values.dtype(), {700, width}), plan, upload(values)),
                        reference::segment_sum(values, chosen, 700, xp::Indices::wrap)));
  }
}

TEST(Segment, EmptySegmentsAndPadding) {
  const xp::IndexOptions skip{.indices = xp::Indices::skip_negative};
  const Array data = doubles({-3, not_a_number, -3});
  const Array ids = ints({1, -1, 1});
  EXPECT_TRUE(has_values(xp::segment_sum(data, ids, 2, skip), {0, -6}));
  EXPECT_TRUE(has_values(xp::segment_max(data, ids, 2, skip), {-infinity, -3}));
  EXPECT_TRUE(has_values(xp::segment_mean(data, ids, 2, skip), {0, -3}));
  EXPECT_TRUE(has_values(xp::segment_softmax(data, ids, 2, skip), {0.5, 0, 0.5}));
  EXPECT_TRUE(has_values(xp::segment_max(array_of(xp::int8, {-5}), ints({1}), 2), {-128, -5}));
  EXPECT_TRUE(has_values(xp::segment_sum(doubles({}), ints({}), 0), {}));
}

TEST(Segment, SpecialValuesStayInTheirSegment) {
  const Array data = doubles({1000, not_a_number, -infinity, 1000, 1, -infinity, 0});
  const Array ids = ints({0, 1, 2, 0, 1, 3, 3});
  EXPECT_TRUE(has_values(xp::segment_max(data, ids, 4), {1000, not_a_number, -infinity, 0}));
  for_each_instruction_set([&] {
    EXPECT_TRUE(has_values(xp::segment_softmax(data, ids, 4),
                           {0.5, not_a_number, not_a_number, 0.5, not_a_number, 0, 1}));
  });
}

TEST(Segment, OutMayBeTheData) {
  const Array ids = ints({2, 0, 2});
  const auto in_place = [&](const auto& function) {
    const Array data = doubles({3, 1, 3});
    return function(data, ids, 3, xp::out(data));
  };
  EXPECT_TRUE(has_values(in_place(xp::segment_sum), {1, 0, 6}));
  EXPECT_TRUE(has_values(in_place(xp::segment_max), {1, -infinity, 3}));
  EXPECT_TRUE(has_values(in_place(xp::segment_mean), {1, 0, 3}));
  EXPECT_TRUE(has_values(in_place(xp::segment_softmax), {0.5, 1, 0.5}));
}

TEST(Segment, RefusesWrongOperands) {
  const Array data = doubles({1, 2});
  const Array ids = ints({0, 2});
  EXPECT_THROW(xp::segment_sum(data, ids, 2), xp::IndexError);
  EXPECT_THROW(xp::segment_max(data, ids, 2), xp::IndexError);
  EXPECT_THROW(xp::segment_mean(data, ids, 2), xp::IndexError);
  EXPECT_THROW(xp::segment_softmax(data, ids, 2), xp::IndexError);
  EXPECT_THROW(xp::segment_sum(data, ids, -1), xp::ValueError);
  EXPECT_THROW(xp::segment_sum(data, ints({0}), 3), xp::ShapeError);
  EXPECT_THROW(xp::segment_sum(data, ids, 3, xp::out(data)), xp::ShapeError);
  EXPECT_THROW(xp::segment_sum(data, data, 3), xp::TypeError);
  EXPECT_THROW(xp::segment_mean(ids, ids, 3), xp::TypeError);
  EXPECT_THROW(xp::segment_softmax(ids, ids, 3), xp::TypeError);
  EXPECT_THROW(xp::segment_max(zeros_of(xp::complex64, {2}), ids, 3), xp::TypeError);
}

TEST(Segment, MatchesTheReferenceOnSmallShapes) {
  for (int seed = 0; seed < 240; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const DType dtype = random.one_in(2) ? random.pick(float_dtypes) : random.pick(all_dtypes);
    const Shape shape = with_extent(random.shape(1 + seed % xp::max_rank), 0, seed % 11);
    expect_segments(random, dtype, shape, random.between(1, 6), seed % 3 == 0);
  }
}

TEST(Segment, MatchesTheReferenceAtParallelSizes) {
  Random random(2);
  for (const int width : {1, 3, 8, 33}) {
    for (const bool sort : {false, true}) {
      SCOPED_TRACE(describe("width", width, "sorted", sort));
      expect_segments(random, random.pick(float_dtypes), {60001 / width, width}, 1500, sort);
    }
  }
  expect_segments(random, xp::float64, {60001}, 40, true);
}

TEST(Bincount, APlansPaddingStaysOutOfBinsPastItsExtent) {
  const xp::IndexPlan plan(ints({0, -1, 1}), 2,
                           {.indices = xp::Indices::skip_negative, .deterministic = true});
  EXPECT_TRUE(
      has_values(xp::bincount(plan, doubles({1, 10, 100}), {.minlength = 4}), {1, 100, 0, 0}));
}

TEST(Segments, FarMoreOfThemThanRowsNeedLittleScratch) {
  const int64_t segments = int64_t{1} << 20;
  const Array data = array_of(xp::float32, {3, 5}, {1, 2, 3, 4, 5, 9, 9, 9, 9, 9, 1, 2, 3, 4, 5});
  const Array ids = ints({7, 0, 7});
  const auto means = xp::empty<float>(segments, 5);
  xp::release_cached_memory();
  xp::segment_mean(data, ids, segments, xp::out(means));
  EXPECT_LT(xp::memory_usage().bytes_cached, 40 << 20);
  EXPECT_TRUE(has_values(xp::take(means, ints({7, 0}), 0), {1, 2, 3, 4, 5, 9, 9, 9, 9, 9}));
  EXPECT_TRUE(has_values(xp::segment_softmax(data, ids, segments),
                         {0.5, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.5}));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
