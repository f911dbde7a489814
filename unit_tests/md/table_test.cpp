#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "md/potentials.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using xp::ellipsis;
using xp::newaxis;
using xp::Potential;
using xp::slice;
using Inputs = const std::vector<Array>&;

/// Takes (edges, 1) numbers, and a pair of types for each edge, to 60 functions of them.
class RadialNetwork {
 public:
  explicit RadialNetwork(DType dtype = xp::float64,
                         xp::Activation activation = xp::Activation::tanh)
      : activation_{activation} {
    Random random(5);
    for (const Shape& shape : {Shape{1, 40}, Shape{4, 40}, Shape{40, 40}, Shape{40, 60}})
      weights_.push_back(upload(random.reals(dtype, shape, -0.4, 0.4)));
  }

  Array operator()(const Array& x, const Array& pairs) const {
    const Array first = xp::tanh(xp::matmul(x, weights_[0]) + xp::take(weights_[1], pairs, 0));
    return xp::tanh(xp::matmul(xp::linear(first, weights_[2], activation_), weights_[3]));
  }

 private:
  xp::LinearOptions activation_;
  std::vector<Array> weights_;
};

Array pairs_of(Inputs in) { return 2 * xp::take(in[0], in[1], 0) + xp::take(in[0], in[2], 0); }

/// Sums the functions times each direction, as DeePMD's descriptors do, and squares the sums.
Array squared_moments(const Array& functions, Inputs in) {
  const Array terms = in[3](ellipsis, newaxis) * functions(slice(), newaxis);
  return xp::sum(xp::square(xp::segment_sum(terms, in[1], in[0].symbolic_extent(0))),
                 {.axis = {1, 2}});
}

Potential of_distance(const std::function<Array(const Array& r)>& input,
                      const RadialNetwork& network = RadialNetwork(), DType dtype = xp::float64) {
  return potential_of(
      [&](Inputs in) {
        const Array r = lengths_of(in[3])(ellipsis, newaxis);
        return squared_moments(network(input(r), pairs_of(in)) * fading(r), in);
      },
      dtype);
}

Array inverse(const Array& r) { return 1 / r; }
std::string listing(const Potential& potential) {
  return (std::ostringstream() << potential).str();
}

/// Returns the largest error of a force, as a fraction of the largest force.
double force_error(const Potential& tabulated, const Potential& exact,
                   const TestCrystal& crystal = TestCrystal(4)) {
  const Array expected = crystal.under(exact).forces;
  return largest_difference(crystal.under(tabulated).forces, expected) /
         xp::max(xp::abs(expected)).item<double>();
}

TEST(Tables, ReplaceANetworkAndFollowTheTolerance) {
  const Potential exact = of_distance(inverse);
  EXPECT_THAT(listing(exact), HasSubstr("function=tanh"));
  for (const double tolerance : {1e-4, 1e-7, 1e-9}) {
    const Potential tabulated = exact.tabulated({.tolerance = tolerance});
    EXPECT_THAT(listing(tabulated), Not(HasSubstr("function=tanh")));
    EXPECT_LT(force_error(tabulated, exact), 3 * tolerance);
  }
  const Potential single = of_distance(inverse, RadialNetwork(xp::float32), xp::float32);
  EXPECT_LT(force_error(single.tabulated(), single), 1e-4);
  EXPECT_THAT(exact.tabulated().description(), HasSubstr("tables to 1e-06 from 0.5 A"));
}

// Each dimer's energy is one tabulated function of its length, and its force is the slope.
TEST(Tables, KeepTheirBoundAtEveryDistanceAndAcrossAKink) {
  const RadialNetwork network;
  const Potential exact = potential_of([&](Inputs in) {
    const Array r = lengths_of(in[3])(ellipsis, newaxis);
    const Array x = 1 / r + 3 * xp::pow(xp::maximum(r - 1.2345, 0), 3);
    return xp::segment_sum(network(x, pairs_of(in))(slice(), 7), in[1], in[0].symbolic_extent(0));
  });
  constexpr int64_t dimers = 1500;
  const Array r = xp::linspace(0.5, 2.999999, dimers, {.dtype = xp::float64});
  const Array x = xp::zeros({dimers, 2, 3}, {.dtype = xp::float64});
  x.set({ellipsis, 1}, 10 * xp::arange(0, dimers, {.dtype = xp::float64})(ellipsis, newaxis));
  x.set({slice(), 1, 0}, r);
  const Array types = xp::arange(0, 2 * dimers) % 2;
  const xp::Prediction expected = exact(types, xp::reshape(x, {-1, 3}));
  const xp::Prediction found = exact.tabulated({.tolerance = 1e-6})(types, xp::reshape(x, {-1, 3}));
  const auto slopes = [&](const xp::Prediction& each) {
    return each.forces(slice({}, {}, 2), 0) * r;
  };
  const auto size =
      xp::maximum(xp::max(xp::abs(expected.energies)), xp::max(xp::abs(slopes(expected))))
          .item<double>();
  EXPECT_LT(largest_difference(found.energies, expected.energies), 1e-6 * size);
  EXPECT_LT(largest_difference(slopes(found), slopes(expected)), 2e-6 * size);
  EXPECT_GT(largest_difference(slopes(found), slopes(expected)), 1e-12);
}

TEST(Tables, GiveWayToTheExactFormBelowTheirRange) {
  const Potential exact = of_distance(inverse);
  const Potential rough = exact.tabulated({.tolerance = 1e-2, .shortest = 0.8});
  TestCrystal crystal(3);
  EXPECT_GT(force_error(rough, exact, crystal), 1e-10);
  crystal.positions.set({1}, crystal.positions(0) + 0.1);
  EXPECT_LT(force_error(rough, exact, crystal), 1e-13);
}

TEST(Tables, FindTheLengthHoweverItIsWritten) {
  const RadialNetwork network;
  const std::vector<std::function<Array(Inputs)>> energies{
      [&](Inputs in) {
        const Array v = in[3] / test_cutoff;
        const Array squared = v(slice(), 0) * v(slice(), 0) +
                              xp::vecdot(v(slice(), slice(1, {})), v(slice(), slice(1, {})));
        return squared_moments(network(squared(ellipsis, newaxis), in[0](in[2])), in);
      },
      // The network runs on a selection of the edges, and its results are scattered.
      [&](Inputs in) {
        const Array some = xp::nonzero(pairs_of(in) != 1)[0];
        const Array r = xp::take(lengths_of(in[3]), some, 0)(ellipsis, newaxis);
        const Array sums = xp::ones({in[0].symbolic_extent(0), 60}, {.dtype = xp::float64});
        xp::add_at(sums, xp::take(in[1], some, 0), network(r, xp::take(pairs_of(in), some, 0)) / r);
        return xp::sum(xp::square(sums), {.axis = 1});
      },
      // Each column meets a feature of the neighbour, so the product with the basis cannot wait.
      [&](Inputs in) {
        const Array g = network(lengths_of(in[3])(ellipsis, newaxis), pairs_of(in));
        const Array h = xp::segment_sum(g, in[1], in[0].symbolic_extent(0));
        return squared_moments(g * xp::take(h, in[2], 0), in);
      }};
  for (const auto& energy : energies) {
    const Potential exact = potential_of(energy);
    const Potential tabulated = exact.tabulated();
    EXPECT_THAT(listing(tabulated), Not(HasSubstr("function=tanh")));
    EXPECT_LT(force_error(tabulated, exact), 1e-6);
    EXPECT_EQ(tabulated.exchange_width(), exact.exchange_width());
  }
}

// Between the table and the layer lies each kind of operation that a basis can wait through.
TEST(Tables, MultiplyTheirBasisIntoALaterLayer) {
  const RadialNetwork network;
  Random random(3);
  const Array bias = upload(random.reals(xp::float64, {2, 1, 60}, -1, 1));
  const Array layer = upload(random.reals(xp::float64, {60 * 3 + 2, 23}, -0.01, 0.01));
  const Potential exact = potential_of([&](Inputs in) {
    const auto atoms = in[0].symbolic_extent(0);
    const Array r = lengths_of(in[3])(ellipsis, newaxis);
    const Array g = network(r / 9, xp::zeros_like(in[1])) * fading(r);
    const Array moments =
        xp::segment_sum(in[3](ellipsis, newaxis) * g(slice(), newaxis), in[1], atoms);
    const Array t =
        xp::take(moments / 2 + xp::take(bias, in[0], 0), xp::flip(xp::arange(0, atoms)), 0);
    const Array dots = xp::matmul(xp::matrix_transpose(t), t(ellipsis, slice(5, 11, 2)));
    const Array features =
        xp::concat({t(slice(), 0, slice(2)), xp::reshape(dots, {atoms, 180})}, {.axis = 1});
    return xp::sum(xp::tanh(xp::matmul(features, layer)), {.axis = 1});
  });
  const Potential tabulated = exact.tabulated();
  EXPECT_THAT(listing(exact), HasSubstr("182"));
  EXPECT_THAT(listing(tabulated), Not(HasSubstr(", 182)")));
  EXPECT_LT(force_error(tabulated, exact), 1e-6);
}

TEST(Tables, AreLeftByAllRanksTogether) {
  const RadialNetwork network;
  const Potential exact = potential_of([&](Inputs in) {
    const Array g = network(1 / lengths_of(in[3])(ellipsis, newaxis), pairs_of(in));
    return xp::sum(xp::square(xp::segment_sum(g, in[2], in[0].symbolic_extent(0))), {.axis = 1});
  });
  const Potential rough = exact.tabulated({.tolerance = 1e-2});
  const TestCrystal crystal(3);
  const auto graph = xp::NeighbourGraph::from_positions(crystal.positions, test_cutoff);
  int64_t widest = 0;
  const auto note = [&](const Array& rows) { widest = std::max(widest, rows.extent(1)); };
  xp::Subdomain domain{27, note, note};
  const auto error = [&] {
    const Array found = rough.edge_gradients(crystal.types, graph, domain).energies;
    return largest_difference(found, exact(crystal.types, graph).energies);
  };
  EXPECT_THAT(error, ThrowsMessage<xp::ValueError>(HasSubstr("on_any_rank")));
  domain.on_any_rank = [](bool here) { return here; };
  EXPECT_GT(error(), 1e-8);
  EXPECT_LT(widest, 60);
  domain.on_any_rank = [](bool /*here*/) { return true; };
  EXPECT_LT(error(), 1e-10);
  EXPECT_EQ(widest, rough.exchange_width());
}

TEST(Tables, AreRefusedWithTheCause) {
  const auto refuses = [](const Potential& potential, const xp::TableOptions& options,
                          const char* cause) {
    EXPECT_THAT([&] { potential.tabulated(options); },
                ThrowsMessage<xp::ValueError>(HasSubstr(cause)));
  };
  const RadialNetwork network;
  refuses(potential_of(embedded_atoms), {}, "no part of this potential");
  refuses(potential_of([&](Inputs in) {
            return squared_moments(network(in[3](slice(), slice(1)), pairs_of(in)), in);
          }),
          {}, "no part of this potential");
  refuses(of_distance([](const Array& r) { return xp::abs(r - 1.7); }), {}, "too rough near 1.");
  refuses(of_distance([](const Array& r) { return (r + 1e11) - 1e11; }), {}, "rounds too much");
  // Only one pair among 1,600 depends on the direction.
  std::vector<std::string> elements;
  while (elements.size() < 40) elements.push_back("E" + std::to_string(elements.size()));
  const auto of_one_pair = [&](Inputs in) {
    const Array is_special = xp::take(in[0] == 0, in[1], 0) & xp::take(in[0] == 1, in[2], 0);
    const Array x = lengths_of(in[3]) + xp::where(is_special, in[3](slice(), 0), 0);
    return squared_moments(network(x(ellipsis, newaxis), xp::zeros_like(in[1]))(slice(), slice(4)),
                           in);
  };
  EXPECT_THROW(Potential::capture(of_one_pair, {test_cutoff, elements}).tabulated(),
               xp::ValueError);
  const Potential exact = of_distance(inverse);
  refuses(exact, {.tolerance = 0}, "tolerance = 0");
  refuses(exact, {.shortest = 3}, "shortest = 3");
  refuses(exact, {.shortest = -1}, "shortest = -1");
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
