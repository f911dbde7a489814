#include "forces.hpp"

#include <cstddef>
#include <xp/sparse.hpp>
#include <xp/xp.hpp>

namespace lj {
namespace {

/// The Lennard-Jones term of one edge. Everything else is xp's gathers and scatters.
struct PairTerm {
  Kokkos::View<const double* [3], Kokkos::LayoutRight> d;
  Vectors gradient;
  Scalars energy, logit;

  KOKKOS_FUNCTION void operator()(std::int64_t edge) const {
    const double r2 = d(edge, 0) * d(edge, 0) + d(edge, 1) * d(edge, 1) + d(edge, 2) * d(edge, 2);
    const double inverse_r6 = 1 / (r2 * r2 * r2);
    energy(edge) = 2 * inverse_r6 * (inverse_r6 - 1);  // half, as each pair is listed twice
    const double slope = 12 * inverse_r6 * (1 - 2 * inverse_r6) / r2;
    for (int k = 0; k < 3; ++k) gradient(edge, k) = slope * d(edge, k);
    logit(edge) = -Kokkos::sqrt(r2);
  }
};

}  // namespace

DeviceResults compute_forces(const Exec& exec, const DeviceSystem& system, CallTimer& timed) {
  xp::NeighbourGraph graph;
  timed("xp::NeighbourGraph", [&] {
    graph = xp::NeighbourGraph::from_positions(exec, system.positions, system.cutoff,
                                               system.boundaries);
  });
  const std::size_t atoms = graph.num_atoms();
  const std::int64_t edges = graph.num_edges();

  // Allocating first and passing xp::out keeps page faults out of the timings.
  const PairTerm pair{.d = xp::as_view<const double* [3], Kokkos::LayoutRight>(graph.vectors()),
                      .gradient = Vectors("gradient", edges),
                      .energy = Scalars("pair energy", edges),
                      .logit = Scalars("logit", edges)};
  DeviceResults result{.forces = Vectors("forces", atoms),
                       .energies = Scalars("energies", atoms),
                       .coordination = Counts("coordination", atoms),
                       .weights = Scalars("weights", edges)};

  const Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>> each_edge(exec, 0, edges);
  timed("pair term (Kokkos)", [&] { Kokkos::parallel_for("lj::pair_term", each_edge, pair); });

  const xp::IndexPlan i = graph.centre_plan();
  timed("xp::add_forces", [&] { xp::add_forces(exec, result.forces, graph, pair.gradient); });
  timed("xp::add_at (energies)", [&] { xp::add_at(exec, result.energies, i, pair.energy); });
  timed("xp::bincount", [&] { xp::bincount(exec, i, xp::out(result.coordination)); });
  timed("xp::sparse_softmax", [&] {
    xp::sparse_softmax(exec, xp::make_graph(graph), pair.logit, xp::out(result.weights));
  });
  return result;
}

}  // namespace lj
