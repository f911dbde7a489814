#include <gmock/gmock.h>

#include <cmath>
#include <sstream>
#include <vector>

#include "md/potentials.hpp"
#include "support/trace.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using xp::Potential;
using xp::slice;

/// The embedded-atom energy again, by a plain loop over all pairs and images.
double reference_energy(const Tensor& types, const Tensor& x, const Tensor& cell) {
  long double total = 0;
  for (int64_t i = 0; i < types.size(); ++i) {
    long double density = 0;
    for (int64_t j = 0; j < types.size(); ++j) {
      for (int image = 0; image < 125; ++image) {
        const int counts[] = {image % 5 - 2, image / 5 % 5 - 2, image / 25 - 2};
        long double squared = 0;
        for (int axis = 0; axis < 3; ++axis) {
          long double d = x.real(3 * j + axis) - x.real(3 * i + axis);
          for (int k = 0; k < 3; ++k) d += counts[k] * cell.real(3 * k + axis);
          squared += d * d;
        }
        if (squared > 0 && squared < test_cutoff * test_cutoff)
          density += (1 + types.real(j)) * std::pow(1 - std::sqrt(squared) / test_cutoff, 3);
      }
    }
    total -= std::sqrt(1 + density);
  }
  return static_cast<double>(total);
}

TEST(Potential, GivesTheEnergyForcesAndVirialOfAPlainLoop) {
  const TestCrystal crystal(2);
  const xp::Prediction found = crystal.under(potential_of(embedded_atoms));
  const auto energy_at = [&](const Array& x, const Array& cell) {
    return reference_energy(download(crystal.types), download(x), download(cell));
  };
  EXPECT_NEAR(found.energy.item<double>(), energy_at(crystal.positions, crystal.cell), 1e-12);
  EXPECT_NEAR(xp::sum(found.energies).item<double>(), found.energy.item<double>(), 1e-12);
  constexpr double step = 1e-5;
  for (int k = 0; k < 9; ++k) {
    const Array nudge = xp::zeros_like(crystal.positions);
    nudge.set({k / 3, k % 3}, step);
    EXPECT_NEAR(found.forces(k / 3, k % 3).item<double>(),
                (energy_at(crystal.positions - nudge, crystal.cell) -
                 energy_at(crystal.positions + nudge, crystal.cell)) /
                    (2 * step),
                1e-8);
    const auto strained = [&](double sign) {
      const Array map = xp::eye(3, 3, {.dtype = xp::float64}) + sign * nudge(slice(3));
      return energy_at(xp::matmul(crystal.positions, map), xp::matmul(crystal.cell, map));
    };
    EXPECT_NEAR(found.virial(k % 3, k / 3).item<double>(),
                (strained(-1) - strained(1)) / (2 * step), 1e-7);
  }
  EXPECT_LT(largest_difference(xp::sum(*found.atom_virial, {.axis = 0}), found.virial), 1e-12);
  EXPECT_THAT(found.warning, IsEmpty());
}

TEST(Potential, MatchesItsFunctionCallByCallInBothDtypes) {
  const TestCrystal crystal(11);
  xp::Tape tape;
  const Array x = tape.leaf(crystal.positions);
  const auto graph = xp::NeighbourGraph::from_positions(x, test_cutoff, {.cell = crystal.cell});
  const Array energies =
      passed_messages(crystal.types, graph.centres(), graph.neighbours(), graph.vectors());
  const Array forces = -xp::grad(xp::sum(energies), x);
  for (const auto& [dtype, tolerance] :
       {std::pair(xp::float64, 1e-12), std::pair(xp::float32, 1e-4)}) {
    const xp::Prediction found = crystal.under(potential_of(passed_messages, dtype));
    EXPECT_EQ(found.forces.dtype(), xp::float64);
    EXPECT_LT(largest_difference(found.energies, energies.detach()), tolerance);
    EXPECT_LT(largest_difference(found.forces, forces), tolerance);
  }
}

TEST(Potential, TakesNoAtomsLoneAtomsAndAnEnergyWithoutForces) {
  const Potential potential = potential_of(embedded_atoms);
  EXPECT_TRUE(has_values(potential(ints({}), zeros_of(xp::float64, {0, 3})).energy, {0}));
  const Array apart = array_of(xp::float32, {2, 3}, {0, 0, 0, 9, 0, 0});
  EXPECT_TRUE(has_values(potential(array_of(xp::uint8, {0, 1}), apart).energies, {-1, -1}));
  const Potential offsets =
      potential_of([](const std::vector<Array>& in) { return xp::astype(in[0], xp::float64); });
  const xp::Prediction found = offsets(ints({1, 0}), apart / 9);
  EXPECT_TRUE(has_values(found.energies, {1, 0}));
  EXPECT_TRUE(has_values(found.forces, {0, 0, 0, 0, 0, 0}));
}

TEST(Potential, CanBeDifferentiatedAgain) {
  const TestCrystal crystal(2);
  const Potential potential = potential_of(passed_messages);
  const auto force_at = [&](const Array& x) {
    return potential(crystal.types, x, {.cell = crystal.cell}).forces(0, 0);
  };
  xp::Tape tape;
  const Array x = tape.leaf(crystal.positions);
  const Array nudge = xp::zeros_like(crystal.positions);
  nudge.set({3, 1}, 1e-5);
  EXPECT_NEAR(
      xp::grad(force_at(x), x)(3, 1).item<double>(),
      (force_at(crystal.positions + nudge) - force_at(crystal.positions - nudge)).item<double>() /
          2e-5,
      1e-7);
}

Potential with_parameters() {
  const auto energy = [](const std::vector<Array>& in) {
    const Array charges = xp::take(in[5], in[2], 0)(slice(), 0);
    return in[4](1) * xp::segment_sum(charges * fading(lengths_of(in[3])), in[1],
                                      in[0].symbolic_extent(0)) +
           in[4](0);
  };
  return Potential::capture(
      energy,
      {.cutoff = test_cutoff, .elements = {"A", "B"}, .frame_parameters = 2, .atom_parameters = 1});
}

TEST(Potential, PassesParametersOn) {
  const Potential potential = with_parameters();
  const Array x = array_of(xp::float64, {2, 3}, {0, 0, 0, 1.5, 0, 0});
  const Array charges = array_of(xp::int32, {2, 1}, {1, 3});
  EXPECT_TRUE(has_values(
      potential(ints({0, 0}), x, {.frame_parameters = doubles({10, 8}), .atom_parameters = charges})
          .energies,
      {13, 11}));
  EXPECT_THAT([&] { potential(ints({0, 0}), x, {.atom_parameters = charges}); },
              ThrowsMessage<xp::ValueError>(HasSubstr("needs frame_parameters of shape (2,)")));
  EXPECT_THROW(potential(ints({0, 0}), x,
                         {.frame_parameters = doubles({1, 2}), .atom_parameters = doubles({1, 3})}),
               xp::ShapeError);
  EXPECT_THAT(
      [&] { potential_of(embedded_atoms)(ints({0, 0}), x, {.frame_parameters = doubles({1})}); },
      ThrowsMessage<xp::ValueError>(HasSubstr("takes no frame_parameters")));
}

TEST(Potential, NamesWhatIsWrongWithAStructure) {
  const Potential potential = potential_of(embedded_atoms);
  const Array x = array_of(xp::float64, {2, 3}, {0, 0, 0, 1.5, 0, 0});
  for (const Array& types : {ints({0, 2}), ints({0, -1}), array_of(xp::int64, {0, 4294967296})})
    EXPECT_THAT([&] { potential(types, x); },
                ThrowsMessage<xp::IndexError>(HasSubstr("types[1] = ")));
  EXPECT_THROW(potential(ints({0}), x), xp::ShapeError);
  EXPECT_THROW(potential(doubles({0, 1}), x), xp::TypeError);
  EXPECT_THAT([&] { potential(ints({0, 1}), xp::NeighbourGraph::from_positions(x, 4)); },
              ThrowsMessage<xp::ValueError>(HasSubstr("the graph has the cutoff 4")));
  const Potential sorted = Potential::capture(
      embedded_atoms, {.cutoff = 3.0, .elements = {"A", "B"}, .canonical = true});
  EXPECT_THAT([&] { sorted(ints({0, 1}), xp::NeighbourGraph::from_positions(x, 3)); },
              ThrowsMessage<xp::ValueError>(HasSubstr(".canonical")));
  EXPECT_EQ(potential.type_of("B"), 1);
  EXPECT_THAT([&] { potential.type_of("Xe"); },
              ThrowsMessage<xp::ValueError>(HasSubstr("it has A B")));
}

TEST(Potential, NamesWhatIsWrongWithACapture) {
  const auto refuses = [](const xp::PotentialOptions& options, const char* cause) {
    EXPECT_THAT([&] { Potential::capture(embedded_atoms, options); },
                ThrowsMessage<xp::Error>(HasSubstr(cause)));
  };
  refuses({0.0, {"A"}}, "the cutoff must be");
  refuses({NAN, {"A"}}, "the cutoff must be");
  refuses({3.0, {}}, "from 1 to 1024 elements");
  refuses({3.0, {"A", "A"}}, "listed twice");
  refuses({3.0, {"A B"}}, "not one word");
  refuses({3.0, {"A"}, xp::int32}, "float32 or float64");
  refuses({3.0, {"A"}, xp::float64, 1}, "takes 4 arrays, but there are 5 inputs");
  EXPECT_THAT([] { potential_of([](const std::vector<Array>& in) { return lengths_of(in[3]); }); },
              ThrowsMessage<xp::ShapeError>(HasSubstr("one energy for each atom")));
  EXPECT_THROW(potential_of([](const std::vector<Array>& in) { return in[0]; }), xp::TypeError);
}

/// Runs a crystal as an MD code on one rank would: each edge that leaves the cell ends on a ghost.
xp::Prediction through_ghosts(const Potential& potential, const TestCrystal& crystal,
                              const xp::PredictionOptions& given = {}, int* exchanges = nullptr) {
  const auto whole =
      xp::NeighbourGraph::from_positions(crystal.positions, test_cutoff, {.cell = crystal.cell});
  const Array ends = xp::take(crystal.positions, whole.centres(), 0) + whole.vectors();
  const Array leaves = lengths_of(ends - xp::take(crystal.positions, whole.neighbours(), 0)) > 0.1;
  const Array owners = whole.neighbours()(leaves);
  const int64_t owned = whole.num_atoms();
  const Array neighbours =
      xp::where(leaves, owned - 1 + xp::cumulative_sum(leaves), whole.neighbours());
  const auto graph = xp::NeighbourGraph::from_pairs(xp::concat({crystal.positions, ends(leaves)}),
                                                    whole.centres(), neighbours);

  int calls = 0;
  const auto forward = [&](const Array& rows) {
    EXPECT_LE(rows.extent(1), potential.exchange_width());
    rows.set({slice(owned, {})}, xp::take(rows, owners, 0));
    ++calls;
  };
  const auto reverse = [&](const Array& rows) {
    xp::add_at(rows(slice(owned)), owners, rows(slice(owned, {})));
    ++calls;
  };
  const xp::EdgeGradients found = potential.edge_gradients(
      xp::concat({crystal.types, xp::take(crystal.types, owners, 0)}), graph,
      {owned, forward, reverse, given.frame_parameters, given.atom_parameters});
  if (exchanges != nullptr) *exchanges = calls;
  return {xp::sum(found.energies),
          found.energies,
          xp::add_forces(xp::zeros_like(crystal.positions), whole, found.gradients),
          xp::virial(graph, found.gradients),
          std::nullopt,
          found.warning};
}

void expect_same_with_ghosts(const Potential& potential, int64_t width, int exchanges,
                             xp::PredictionOptions options = {}) {
  const TestCrystal crystal(4);
  int calls = 0;
  const xp::Prediction found = through_ghosts(potential, crystal, options, &calls);
  options.cell = crystal.cell;
  const xp::Prediction expected = potential(crystal.types, crystal.positions, options);
  EXPECT_GT(xp::max(xp::abs(expected.forces)).item<double>(), 1e-3);
  EXPECT_LT(largest_difference(found.energies, expected.energies), 1e-11);
  EXPECT_LT(largest_difference(found.forces, expected.forces), 1e-11);
  EXPECT_LT(largest_difference(found.virial, expected.virial), 1e-10);
  EXPECT_EQ(potential.exchange_width(), width);
  EXPECT_EQ(calls, exchanges);
}

TEST(PotentialWithGhosts, ExchangesOnlyWhatDependsOnEdges) {
  expect_same_with_ghosts(potential_of(embedded_atoms), 0, 0);
  // The first round's features follow from the types. Two later ones go out, and come back.
  expect_same_with_ghosts(potential_of(passed_messages), 2, 4);
  expect_same_with_ghosts(with_parameters(), 1, 1,
                          {.frame_parameters = doubles({1, 2}),
                           .atom_parameters = TestCrystal(4).positions(slice(), slice(1))});
}

TEST(PotentialWithGhosts, FollowsNeighboursThroughEveryKindOfIndexing) {
  using Second = std::function<Array(const Array& h, const Array& j, const Array& w)>;
  // `second` takes a number for each atom, the neighbours and a weight for each edge, to a number
  // for each edge.
  const auto check = [](const Second& second, int64_t width, int exchanges) {
    expect_same_with_ghosts(potential_of([&](const std::vector<Array>& in) {
                              const Array h = embedded_atoms(in[0], in[1], in[2], in[3]);
                              const Array w = fading(lengths_of(in[3]));
                              return xp::segment_sum(w * second(h, in[2], w), in[1],
                                                     h.symbolic_extent(0));
                            }),
                            width, exchanges);
  };
  using Same = const Array&;
  check([](Same h, Same j, Same) { return h(j); }, 1, 2);
  check([](Same h, Same j, Same) { return xp::take_along_axis(h, xp::astype(j, xp::int64), 0); }, 1,
        2);
  check([](Same h, Same j,
           Same) { return xp::sum(xp::take(xp::stack({h, h * h, -h}), j, 1), {.axis = 0}); },
        3, 2);
  check(
      [](Same h, Same j, Same) { return xp::stack({h, h * h}, {.axis = 1})(j, xp::ones_like(j)); },
      2, 2);
  check(
      [](Same h, Same j, Same w) {
        return xp::take(h, xp::where(w > 0.01, j, -1), 0, {xp::Indices::skip_negative});
      },
      1, 2);
  check([](Same h, Same j, Same) { return xp::astype(xp::take(h < -1.7, j, 0), xp::float64); }, 1,
        1);
  check([](Same h, Same j,
           Same w) { return xp::take(xp::segment_sum(w, j, h.symbolic_extent(0)), j, 0); },
        1, 4);
  check([](Same h, Same j, Same w) { return xp::take(xp::add_at(h * 2, j, w), j, 0); }, 1, 4);
  check(
      [](Same h, Same j, Same w) {
        const Array near = xp::nonzero(w > 0.05)[0];
        return xp::add_at(xp::zeros_like(w), near, xp::take(h, xp::take(j, near, 0), 0));
      },
      1, 2);
}

TEST(PotentialWithGhosts, RefusesAnEnergyThatReachesPastItsEdges) {
  using Change = std::function<Array(const Array& h, const std::vector<Array>& in)>;
  const auto refuses = [](const Change& change, const char* cause) {
    const Potential potential = potential_of([&](const std::vector<Array>& in) {
      return change(embedded_atoms(in[0], in[1], in[2], in[3]), in);
    });
    EXPECT_NO_THROW(TestCrystal(2).under(potential));
    EXPECT_THAT([&] { through_ghosts(potential, TestCrystal(2)); },
                ThrowsMessage<xp::ValueError>(HasSubstr(cause)));
  };
  using In = const std::vector<Array>&;
  const char* not_local = "cannot run on a part of a system";
  refuses([](const Array& h, In) { return h * xp::mean(h); }, not_local);
  refuses([](const Array& h, In) { return h / h.symbolic_extent(0); }, not_local);
  refuses([](const Array& h, In) { return h + xp::cumulative_sum(h); }, not_local);
  refuses([](const Array& h, In in) { return h * xp::astype(xp::sum(in[0] == 0), xp::float64); },
          not_local);
  refuses(
      [](const Array& h, In in) {
        return xp::segment_sum(lengths_of(in[3]) * (in[1] != in[2]), in[1], h.symbolic_extent(0));
      },
      not_local);
  // A large offset in float32 must not hide the term.
  refuses(
      [](const Array& h, In) { return xp::astype(0.01 * xp::sum(h) - 2000 + 0 * h, xp::float32); },
      not_local);
  // The place of a neighbour's first edge means nothing on another rank.
  refuses(
      [](const Array& h, In in) {
        const auto atoms = h.symbolic_extent(0);
        const Array counts = xp::segment_sum(xp::ones_like(in[1]), in[1], atoms);
        const Array starts = xp::cumulative_sum(counts) - counts;
        const Array own = xp::take(h, in[1], 0);
        return xp::segment_sum(xp::take(own, xp::take(starts, in[2], 0), 0), in[1], atoms);
      },
      not_local);
  refuses([](const Array& h,
             In in) { return xp::segment_max(lengths_of(in[3]), in[2], h.symbolic_extent(0)); },
          "only a sum");
}

TEST(PotentialWithGhosts, NeedsItsExchangesAndKeepsThemOnARankWithoutAtoms) {
  const Potential potential = potential_of(passed_messages);
  const auto none = xp::NeighbourGraph::from_positions(zeros_of(xp::float64, {0, 3}), test_cutoff);
  EXPECT_THAT([&] { potential.edge_gradients(ints({}), none, {.owned = 0}); },
              ThrowsMessage<xp::ValueError>(HasSubstr("`forward` and `reverse`")));
  int calls = 0;
  const auto count = [&](const Array& /*rows*/) { ++calls; };
  EXPECT_EQ(potential.edge_gradients(ints({}), none, {0, count, count}).energies.size(), 0);
  EXPECT_EQ(calls, 4);
}

#if XP_READS_YAML
TEST(Potential, RunsADeepmdModelWithFewWaitsAndNoAllocations) {
  const Potential potential = Potential::load(XP_TEST_SOURCES "/../examples/deepmd/water.yaml");
  EXPECT_THAT((std::ostringstream() << potential).str(), HasSubstr("stream along"));
  TestCrystal crystal(6);
  crystal.positions *= 2;
  crystal.cell = xp::asarray(Kokkos::DefaultHostExecutionSpace(), 2 * crystal.cell);
  const auto step = [&] { crystal.under(potential).energy.item<double>(); };
  // A step may take its blocks in another order than the one that allocated them.
  for (int early = 0; early < 3; ++early) step();
  const Trace trace = record_warm(step);
  EXPECT_THAT(trace.allocations, IsEmpty());
  EXPECT_THAT(trace.global_fences, IsEmpty());
  if (has_device) {
    EXPECT_LE(trace.instance_fences.size(), 4 * fences_of_one_wait());
  }
}
#endif

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
