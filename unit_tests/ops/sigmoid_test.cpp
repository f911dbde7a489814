#include <cmath>
#include <cstdint>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

constexpr int sigmoid_ulps = 4;

void expect_accurate(const Tensor& values) {
  const Tensor expected = reference::sigmoid(values);
  const Array x = upload(values);
  for_each_instruction_set([&] { EXPECT_TRUE(is_close(xp::sigmoid(x), expected, sigmoid_ulps)); });
}

TEST(Sigmoid, TailsNeitherOverflowNorLoseAccuracy) {
  for_each_instruction_set([] {
    EXPECT_TRUE(has_values(xp::sigmoid(array_of(xp::float32, {-200, 200})), {0, 1}));
    EXPECT_TRUE(
        has_values(xp::sigmoid(array_of(xp::float32, {-20})), {2.0611536e-9}, sigmoid_ulps));
  });
}

TEST(Sigmoid, SpecialValues) {
  for (const DType dtype : float_dtypes) {
    const Array x =
        array_of(dtype, {not_a_number, -not_a_number, infinity, -infinity, 0, -0.0, 3e38, -3e38});
    for_each_instruction_set([&] {
      EXPECT_TRUE(has_values(xp::sigmoid(x), {not_a_number, not_a_number, 1, 0, 0.5, 0.5, 1, 0}));
    });
  }
}

TEST(Sigmoid, IsAccurateFromUnderflowToOne) {
  Random random(1);
  expect_accurate(random.reals(xp::float32, {70001}, -110, 20));
  expect_accurate(random.reals(xp::float64, {70001}, -750, 40));
  for (const DType dtype : float_dtypes) expect_accurate(random.reals(dtype, {20001}, -4, 4));
}

TEST(Sigmoid, IsAccurateWhereTheResultIsSubnormal) {
  Random random(2);
  expect_accurate(random.reals(xp::float32, {3001}, -105, -86));
  expect_accurate(random.reals(xp::float64, {3001}, -746, -707));
}

TEST(Sigmoid, IsAccurateAtEveryMagnitude) {
  Values values;
  for (int exponent = -1074; exponent <= 1023; ++exponent) {
    values.push_back(std::ldexp(1.37L, exponent));
    values.push_back(std::ldexp(-1.37L, exponent));
  }
  for (const DType dtype : float_dtypes) expect_accurate(Tensor(dtype, {values.size()}, values));
}

TEST(Sigmoid, HandlesEveryRemainderOfAVector) {
  Random random(3);
  for (const DType dtype : float_dtypes) {
    for (int64_t size = 0; size <= 70; ++size) expect_accurate(random.reals(dtype, {size}, -9, 9));
  }
}

TEST(Sigmoid, MatchesTheReferenceAtAnyRankLayoutAndSize) {
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const Shape shape = seed < 6 ? Shape{501, 3, 41} : random.shape(seed % 9);
    const Tensor values = random.reals(random.pick(float_dtypes), shape, -30, 30);
    const Tensor expected = reference::sigmoid(values);
    const Array x = upload(values, random);
    const Array y = dirty_out(expected, random);
    EXPECT_TRUE(is_close(xp::sigmoid(read_only(x)), expected, sigmoid_ulps));
    EXPECT_TRUE(is_close(xp::sigmoid(x, xp::out(y)), expected, sigmoid_ulps));
    EXPECT_TRUE(is_close(xp::sigmoid(x, xp::out(x)), expected, sigmoid_ulps));
    EXPECT_TRUE(was_written(y, download(y)));
  }
}

TEST(Sigmoid, ReadsABroadcastInput) {
  const Array x = broadcast(doubles({-1, 0, 1}), {20000, 3});
  EXPECT_TRUE(is_close(xp::sigmoid(x), reference::sigmoid(download(x)), sigmoid_ulps));
}

TEST(Sigmoid, OutMayOverlapTheInputAtAnOffset) {
  Random random(4);
  for (const int64_t size : {40, 70000}) {
    const Array memory = upload(random.reals(xp::float32, {size + 1}, -5, 5));
    const Array x = restride(memory, {size}, {1});
    const Tensor expected = reference::sigmoid(download(x));
    EXPECT_TRUE(is_close(xp::sigmoid(x, xp::out(restride(memory, {size}, {1}, 1))), expected,
                         sigmoid_ulps));
  }
}

TEST(Sigmoid, RefusesWrongOperands) {
  const Array x = doubles({1, 2});
  EXPECT_THROW(xp::sigmoid(ints({1})), xp::TypeError);
  EXPECT_THROW(xp::sigmoid(zeros_of(xp::complex64, {1})), xp::TypeError);
  EXPECT_THROW(xp::sigmoid(x, xp::out(zeros_of(xp::float32, {2}))), xp::TypeError);
  EXPECT_THROW(xp::sigmoid(x, xp::out(zeros_of(xp::float64, {3}))), xp::ShapeError);
  EXPECT_THROW(xp::sigmoid(x, xp::out(read_only(x))), xp::ValueError);
  EXPECT_THROW(xp::sigmoid(x, xp::out(broadcast(doubles({0}), {2}))), xp::ValueError);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
