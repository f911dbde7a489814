// Rows that are narrower than a vector or two have loops of their own on the host. Every width on
// either side of those loops' limits is held to serial results.

#include <cmath>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::slice;

// This is not a multiple of the rows that any loop takes together.
constexpr int64_t rows = 43;

TEST(NarrowRows, AreCopiedWithoutTouchingTheirNeighbours) {
  Random random(1);
  for (const DType dtype : {xp::int8, xp::int16, xp::float32, xp::int64, xp::complex128}) {
    for (int64_t width = 1; width <= 18; ++width) {
      SCOPED_TRACE(describe(dtype, width));
      const Tensor values = random.whole_numbers(dtype, {rows, width});
      const Array source = upload(values, {-(width + 2), 1});
      const Array target = upload(Tensor(dtype, values.shape()), {width + 3, 1});
      xp::asarray(source, xp::out(target));
      EXPECT_TRUE(was_written(target, values));

      Tensor repeated(dtype, values.shape());
      for (int64_t e = 0; e < values.size(); ++e) repeated.set(e, values.get(e - e % width));
      xp::asarray(xp::broadcast_to(source(slice(), slice(1)), values.shape()), xp::out(target));
      EXPECT_TRUE(was_written(target, repeated));
    }
  }
}

TEST(NarrowRows, AreScaledInPlaceByAColumn) {
  Random random(2);
  for (int64_t width = 1; width <= 18; ++width) {
    const int64_t many = 4000 + width;
    Tensor values = random.whole_numbers(random.pick(float_dtypes), {many, width});
    const Tensor column = random.whole_numbers(values.dtype(), {many, 1});
    const Array scaled = upload(values, {width + 1, 1});
    scaled *= upload(column);
    for (int64_t e = 0; e < values.size(); ++e)
      values.set_real(e, values.real(e) * column.real(e / width));
    EXPECT_TRUE(was_written(scaled, values)) << width;
  }
}

TEST(NarrowRows, AreReducedAndKeepANaN) {
  Random random(3);
  for (const DType dtype : float_dtypes) {
    for (int64_t width = 1; width <= 33; ++width) {
      SCOPED_TRACE(describe(dtype, width));
      Tensor values = random.whole_numbers(dtype, {rows, width});
      values.set_real(random.between(0, values.size() - 1), not_a_number);
      Values sums(rows, 0);
      Values largest(rows, -infinity);
      for (int64_t e = 0; e < values.size(); ++e) {
        const auto row = static_cast<std::size_t>(e / width);
        sums[row] += values.real(e);
        if (std::isnan(values.real(e)) || values.real(e) > largest[row])
          largest[row] = values.real(e);
      }
      const Array x = upload(values, {width + 1, 1});
      for_each_instruction_set([&] {
        EXPECT_TRUE(has_values(xp::sum(x, {.axis = 1}) + 0, sums));
        EXPECT_TRUE(has_values(xp::max(x, {.axis = 1}) + 0, largest));
      });
    }
  }
}

TEST(NarrowRows, AreTheResultsOfProducts) {
  Random random(4);
  constexpr int64_t inner = 19;
  for (const DType dtype : float_dtypes) {
    for (int64_t width = 1; width <= 17; ++width) {
      SCOPED_TRACE(describe(dtype, width));
      const Tensor a = random.whole_numbers(dtype, {rows, inner});
      const Tensor b = random.whole_numbers(dtype, {inner, width});
      const Tensor bias = random.whole_numbers(dtype, {width});
      Values sums;
      for (int64_t e = 0; e < rows * width; ++e) {
        sums.push_back(0 + bias.real(e % width));
        for (int64_t k = 0; k < inner; ++k)
          sums.back() += a.real(e / width * inner + k) * b.real(k * width + e % width);
      }
      const Array left = upload(a, random);
      const Array right = upload(b, random);
      for_each_instruction_set(
          [&] { EXPECT_TRUE(has_values(xp::linear(left, right, upload(bias)) + 0, sums)); });
    }
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
