// Regions that are wide enough for a device to share their work among many strands and stages. The
// host's code must give the same.

#include <vector>

#include "support/programs.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::ellipsis;
using xp::slice;

std::vector<Arrays> rows_of(DType dtype, int64_t width, const std::vector<int64_t>& lengths) {
  Random random(width);
  std::vector<Arrays> inputs;
  inputs.reserve(lengths.size());
  for (const int64_t length : lengths)
    inputs.push_back({upload(random.whole_numbers(dtype, {length, width}))});
  return inputs;
}

TEST(Strands, ALongReductionKeepsTheSignOfEachTerm) {
  constexpr int width = 700;
  Random random(4);
  for (const DType dtype : float_dtypes) {
    const Array factors = upload(random.whole_numbers(dtype, {width}));
    const auto signed_sums = [&](const Arrays& in) -> Arrays {
      const Array first = xp::sum(xp::sign(in[0]) * factors, {.axis = 1, .keepdims = true});
      return {xp::sum(xp::concat({-first, -in[0]}, {.axis = 1}), {.axis = 1})};
    };
    expect_same_captured(signed_sums, {{dtype, {"n", width}}}, rows_of(dtype, width, {1, 6, 133}),
                         0);
  }
}

TEST(Strands, ALongChainOfWrittenAdditionsKeepsItsOrder) {
  constexpr int width = 60;
  const auto chain = [](const Array& x) {
    Array total = x(ellipsis, 0);
    for (int k = 1; k < width; ++k) total = total + x(ellipsis, k);
    return total;
  };
  // In each row, a 1 comes just after a large number has been taken away again.
  Tensor terms(xp::float32, {width - 2, width});
  for (int64_t row = 0; row < width - 2; ++row) {
    terms.set_real(row * width, 1e8);
    terms.set_real(row * width + row + 1, -1e8);
    terms.set_real(row * width + row + 2, 1);
  }
  const Array sums = xp::capture(chain, {{xp::float32, {"n", width}}})(upload(terms))[0];
  EXPECT_TRUE(has_values(sums, Values(width - 2, 1)));
}

// A row is read twice by one product, and by two in different places, and one product reads a part
// of another's result as it lies.
TEST(Strands, ProductsShareTheirRowsInAnyOrder) {
  Random random(1);
  const Array weights = upload(random.whole_numbers(xp::float64, {24, 48}));
  const auto products = [&](const Arrays& in) -> Arrays {
    const Array x = in[0] + 1;
    const Array y = xp::matmul(x, weights);
    const Array half = x(ellipsis, slice(12));
    return {xp::matmul(xp::concat({half, half}, {.axis = 1}), weights),
            xp::matmul(xp::flip(x, {1}), weights) + xp::matmul(y(ellipsis, slice(5, 29)), weights),
            xp::matmul(xp::matrix_transpose(x), y), xp::sum(y, {.axis = 0})};
  };
  expect_same_captured(products, {{xp::float64, {"n", 24}}}, rows_of(xp::float64, 24, {1, 35, 258}),
                       0);
}

// The second layer reads the components in another order than the first wrote them.
TEST(Strands, EachComponentOfAFeatureTakesTheSameMatrix) {
  Random random(3);
  const Array weights = upload(random.whole_numbers(xp::float32, {24, 24}));
  const Array order = ints({0, 1, 3, 2, 2});
  const auto layers = [&](const Arrays& in) -> Arrays {
    const Array y = xp::matmul(xp::reshape(xp::sign(in[0]), {-1, 5, 24}), weights);
    return {xp::matmul(xp::take(y, order, 1), weights), xp::matmul(y - 1, weights)};
  };
  expect_same_captured(layers, {{xp::float32, {"n", 120}}}, rows_of(xp::float32, 120, {2, 67}), 0);
}

// Each position has 16 KB of rows between the products, so these take two chunks of 256 MiB.
TEST(Strands, ALongAxisIsCutIntoChunks) {
  Random random(2);
  const Array widening = upload(random.whole_numbers(xp::float64, {8, 1000}));
  const Array narrowing = upload(random.whole_numbers(xp::float64, {1000, 8}));
  const auto layers = [&](const Arrays& in) -> Arrays {
    const Array y = xp::matmul(xp::abs(xp::matmul(in[0], widening) + 1), narrowing);
    return {y, xp::sum(y)};
  };
  const xp::Program program = xp::capture(layers, {{xp::float64, {"n", 8}}});
  const Array few = upload(random.whole_numbers(xp::float64, {3, 8}));
  const Array choices = upload(random.indices(xp::int32, {17001}, 3));
  const Array expected = xp::take(layers({few})[0], choices, 0);
  EXPECT_TRUE(agree(program(xp::take(few, choices, 0)), {expected, xp::sum(expected)}, 0));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
