// The views, casts and empty parts that models are full of leave no single calls in a program.

#include <gmock/gmock.h>

#include "support/programs.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::Not;
using xp::newaxis;
using xp::slice;

// `model` takes (n, 6) numbers and two vectors of indices. The function gives its gradient too.
template <class Model>
std::string listing_with_gradient(const Model& model) {
  const auto function = [&](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Array x = tape.leaf(in[0]);
    const Array y = model(x, in[1], in[2]);
    return {y.detach(), xp::grad(xp::sum(xp::sin(y)), x)};
  };
  Random random(3);
  std::vector<Arrays> inputs;
  for (const int64_t n : {1, 5, 700}) {
    inputs.push_back({upload(random.reals(xp::float64, {n, 6}, -1, 1)),
                      upload(random.indices(xp::int32, {n}, n)),
                      upload(random.indices(xp::int32, {n}, n))});
  }
  return listing_of(expect_same_captured(
      function, {{xp::float64, {"n", 6}}, {xp::int32, {"n"}}, {xp::int32, {"n"}}}, inputs, 256));
}

TEST(Simplifying, WholeAndEmptySlicesVanish) {
  const std::string listing = listing_with_gradient([](const Array& x, const Array&, const Array&) {
    const Array y = xp::exp(x);
    return xp::concat({y(slice(), slice(0)), y(slice(), slice(2, {})) * 2, y(slice(), slice(1))},
                      {.axis = 1});
  });
  EXPECT_THAT(listing, HasSubstr("1 streamed region and 0 single calls"));
}

TEST(Simplifying, IndicesComeStraightFromTheInputs) {
  const std::string listing =
      listing_with_gradient([](const Array& x, const Array& i, const Array& j) {
        const Array ends = xp::stack({xp::astype(i, xp::int64), xp::astype(j, xp::int64)});
        const Array spread = xp::broadcast_to(ends(-1)(slice(), newaxis), x.shape());
        return xp::segment_sum(xp::tanh(xp::take(x, ends(0), 0)), spread(slice(), 4),
                               x.symbolic_extent(0));
      });
  EXPECT_THAT(listing, Not(HasSubstr("int64")));
}

TEST(Simplifying, ASumByConstantIdsStreamsAlongAnotherAxis) {
  const Array ids = array_of(xp::int32, {2, 0, 2, 1, 0, 2});
  const std::string listing =
      listing_with_gradient([&](const Array& x, const Array&, const Array&) {
        return xp::tanh(xp::segment_sum(xp::matrix_transpose(xp::exp(x)), ids, 4));
      });
  EXPECT_THAT(listing, Not(HasSubstr("mixes")));
}

TEST(Simplifying, PartsOfSymbolicLengthMayFillAFixedOne) {
  const std::string listing = listing_with_gradient([](const Array& x, const Array&, const Array&) {
    const Array first = x(slice(3));
    const Array padding = xp::zeros({3 - first.symbolic_extent(0), 6}, {.dtype = xp::float64});
    const Array padded = xp::concat({first, padding});
    return padded(0) + padded(-1) * padded(slice(1, {}));
  });
  EXPECT_THAT(listing, HasSubstr("concatenate"));
}

TEST(Simplifying, SizesThatOnlyARunCanCompareAreAccepted) {
  const Array table = xp::arange(1000, {.dtype = xp::float64}) / 1000;
  const std::string listing =
      listing_with_gradient([&](const Array& x, const Array&, const Array&) {
        const xp::Size n = x.symbolic_extent(0);
        const Array scaled = x(slice(), 0) * xp::reshape(table(slice(n)), {n});
        return xp::concat({scaled, xp::zeros({n / 2}, {.dtype = xp::float64})});
      });
  EXPECT_THAT(listing, HasSubstr("reshape"));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
