// Which values a program stores instead of computing them again, and what it leaves to single
// calls.

#include <gmock/gmock.h>

#include <array>
#include <bitset>
#include <string>

#include "program/passes/minimum_cut.hpp"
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

// Without a stored gradient for each layer, the last region would run all their backward passes.
TEST(Keeping, ANarrowGradientSavesRunningAWideLayerAgain) {
  Random random(5);
  const auto weights = [&](int64_t rows) {
    return upload(random.reals(xp::float64, {rows, 128}, -0.2, 0.2));
  };
  const Arrays first{weights(2), weights(2), weights(2)};
  const Arrays second{weights(128), weights(128), weights(128)};
  const auto function = [&](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Array lengths = tape.leaf(in[0]);
    Array atoms = in[1];
    for (int k = 0; k < 3; ++k) {
      const Array filter = xp::matmul(xp::tanh(xp::matmul(lengths, first[k])), second[k]);
      atoms = xp::tanh(xp::segment_sum(xp::sin(filter * xp::take(atoms, in[2], 0)), in[2],
                                       atoms.symbolic_extent(0)));
    }
    return {xp::grad(xp::sum(atoms), lengths)};
  };
  const std::string listing = listing_of(expect_same_captured(
      function,
      {{xp::float64, {"edges", 2}}, {xp::float64, {"atoms", 128}}, {xp::int32, {"edges"}}},
      {{upload(random.reals(xp::float64, {300, 2}, -1, 1)),
        upload(random.reals(xp::float64, {90, 128}, -1, 1)),
        upload(random.indices(xp::int32, {300}, 90))}},
      4096));
  EXPECT_EQ(occurrences(listing, "function=cos"), 3);
}

TEST(Keeping, TheMinimumCutIsTheCheapestOfAllCuts) {
  using xp::detail::program::MinimumCut;
  Random random(6);
  for (int round = 0; round < 200; ++round) {
    constexpr int nodes = 8;
    MinimumCut network;
    for (int node = 2; node < nodes; ++node) network.add_node();
    std::vector<std::array<int, 3>> arcs(random.below(24));
    for (auto& arc : arcs) {
      arc = {random.below(nodes), random.below(nodes), random.below(10)};
      network.add_arc(arc[0], arc[1], arc[2]);
    }
    const auto cost_of = [&](const auto& is_with_sink) {
      int cost = 0;
      for (const auto [from, to, price] : arcs)
        cost += !is_with_sink[from] && is_with_sink[to] ? price : 0;
      return cost;
    };
    int cheapest = INT32_MAX;
    for (unsigned others = 0; others < 1U << (nodes - 2); ++others)
      cheapest = std::min(cheapest, cost_of(std::bitset<nodes>(others << 2U | 2U)));
    const std::vector<bool> found = network.solved();
    EXPECT_TRUE(!found[MinimumCut::source] && found[MinimumCut::sink]);
    EXPECT_EQ(cost_of(found), cheapest);
  }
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
