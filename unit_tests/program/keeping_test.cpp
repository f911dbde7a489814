// Which values a program stores instead of computing them again, and what it leaves to single
// calls.

#include <gmock/gmock.h>

#include <string>

#include "support/programs.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;

constexpr int64_t features = 8;

Array weights_of_layer(int layer) {
  const Array numbers = xp::arange(features * features, {.dtype = xp::float64});
  return xp::reshape(xp::sin(numbers * (layer + 1)), {features, features}) / 3;
}

// `layer` turns the features of the edges and the atoms into their next ones. The function gives
// the gradient for the edges' first features.
template <class Layer>
std::string listing_of_layers(int layers, const Layer& layer) {
  const auto function = [&](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Array first = tape.leaf(in[0]);
    Array edges = first;
    Array atoms = in[1];
    for (int k = 0; k < layers; ++k) {
      const Array messages = layer(edges, xp::take(atoms, in[2], 0), weights_of_layer(k));
      atoms = xp::tanh(xp::segment_sum(messages, in[2], atoms.symbolic_extent(0)) / 8);
    }
    return {xp::grad(xp::sum(atoms), first)};
  };
  Random random(layers);
  return listing_of(
      expect_same_captured(function,
                           {{xp::float64, {"edges", features}},
                            {xp::float64, {"atoms", features}},
                            {xp::int32, {"edges"}}},
                           {{upload(random.reals(xp::float64, {300, features}, -1, 1)),
                             upload(random.reals(xp::float64, {20, features}, -1, 1)),
                             upload(random.indices(xp::int32, {300}, 20))}},
                           4096));
}

TEST(Keeping, TheWorkOfADeepModelOnEdgesIsLinearInItsLayers) {
  const auto updated = [](Array& edges, const Array& atoms, const Array& weights) {
    return edges = edges + xp::tanh(xp::matmul(edges + atoms, weights));
  };
  const auto apart = [](Array& edges, const Array& atoms, const Array& weights) {
    edges = edges + xp::tanh(xp::matmul(edges, weights));
    return edges * atoms;
  };
  EXPECT_LT(occurrences(listing_of_layers(24, updated), "matrix_product"), 6 * 24);
  EXPECT_LT(occurrences(listing_of_layers(24, apart), "matrix_product"), 8 * 24);
}

TEST(Keeping, AModelOnATableOfNeighboursRunsOnce) {
  const auto forces = [](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Array x = tape.leaf(in[0]);
    const Array apart = x(in[1]) - xp::expand_dims(x, 1);
    return {xp::grad(xp::sum(xp::tanh(xp::matmul(apart, xp::matrix_transpose(apart)))), x)};
  };
  Random random(2);
  const xp::Program program =
      expect_same_captured(forces, {{xp::float64, {"atoms", 3}}, {xp::int64, {"atoms", 12}}},
                           {{upload(random.reals(xp::float64, {70, 3}, -1, 1)),
                             upload(random.indices(xp::int64, {70, 12}, 70))}},
                           1024);
  EXPECT_EQ(occurrences(listing_of(program), "function=tanh,"), 1);
}

TEST(Keeping, ALoopOfSumsIsNotRecomputedFromItsStart) {
  const auto relax = [](const Arrays& in) -> Arrays {
    Array x = in[0];
    for (int turn = 0; turn < 40; ++turn) x = xp::sin(x) - xp::mean(x * x);
    return {x};
  };
  const std::string listing = listing_of(
      expect_same_captured(relax, {{xp::float64, {"n"}}}, {{doubles({0.1, 0.5, -0.3})}}, 4096));
  EXPECT_LT(occurrences(listing, "function=sin"), 4 * 40);
}

// The first region needs the product by itself, and a later one could fuse it into the sum.
TEST(Keeping, AMaximumStillEqualsTheNumberThatItChose) {
  const auto terms = [](const Array& x, const Array& y) {
    const Array start = xp::exp(y);
    const Array product = x * y;
    return std::pair(start + product, xp::sum(xp::tanh(product)));
  };
  const ArraysFunction functions[] = {
      [&](const Arrays& in) -> Arrays {
        xp::Tape tape;
        const Array x = tape.leaf(in[0]);
        const auto [scores, rest] = terms(x, in[1]);
        const Array energy = xp::sum(xp::segment_max(scores, in[2], 50)) + rest;
        return {energy.detach(), xp::grad(energy, x)};
      },
      [&](const Arrays& in) -> Arrays {
        const auto [scores, rest] = terms(in[0], in[1]);
        const Array least = -xp::segment_max(xp::where(in[0] > -0.9, -scores, -1e9), in[2], 50);
        return {rest, scores - xp::take(least, in[2], 0) == 0};
      }};
  Random random(7);
  const Arrays inputs{upload(random.reals(xp::float64, {3000}, -1, 1)),
                      upload(random.reals(xp::float64, {3000}, -1, 1)),
                      upload(random.indices(xp::int32, {3000}, 50))};
  for (const ArraysFunction& function : functions) {
    expect_same_captured(function, {{xp::float64, {"n"}}, {xp::float64, {"n"}}, {xp::int32, {"n"}}},
                         {inputs}, 1024);
  }
}

TEST(Keeping, OnlyTheWidestOperationsOfAHugeProgramBecomeSingleCalls) {
  const auto powers = [](const Array& x, const Array& y) {
    Array power = x;
    for (int turn = 0; turn < 100; ++turn) power = xp::matmul(power, x);
    return std::pair(power, xp::tanh(y * y + 1));
  };
  EXPECT_THAT(
      listing_of(xp::capture(powers, {{xp::float32, {"n", 30, 30}}, {xp::float32, {"m", 3}}})),
      testing::AllOf(HasSubstr("too many rows"), HasSubstr("stream along 3 * m")));
  EXPECT_THAT(
      listing_of(xp::capture(powers, {{xp::float32, {"n", 32, 32}}, {xp::float32, {"m", 3}}})),
      HasSubstr("one batched product"));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
