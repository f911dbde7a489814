#include "forces.hpp"

#include <cstddef>
#include <xp/sparse.hpp>
#include <xp/xp.hpp>

namespace lj {
namespace {

/// The Lennard-Jones term of one edge. Everything else is xp's gathers and scatters.
struct PairTerm {
  Vectors x_i, x_j, shift, force;
  Scalars energy, logit;

  KOKKOS_FUNCTION void operator()(std::int64_t edge) const {
    double d[3];
    for (int k = 0; k < 3; ++k) d[k] = x_j(edge, k) - x_i(edge, k) + shift(edge, k);
    const double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const double inverse_r6 = 1 / (r2 * r2 * r2);
    const double scale = 24 * inverse_r6 * (1 - 2 * inverse_r6) / r2;
    for (int k = 0; k < 3; ++k) force(edge, k) = scale * d[k];
    energy(edge) = 2 * inverse_r6 * (inverse_r6 - 1);  // half, as each pair is listed twice
    logit(edge) = -Kokkos::sqrt(r2);
  }
};

}  // namespace

DeviceResults compute_forces(const Exec& exec, const DeviceSystem& system, CallTimer& timed) {
  const std::size_t atoms = system.positions.extent(0);
  const std::size_t edges = system.i.extent(0);

  // Allocating first and passing xp::out keeps page faults out of the timings.
  PairTerm pair{.x_i = Vectors("x_i", edges),
                .x_j = Vectors("x_j", edges),
                .shift = system.shifts,
                .force = Vectors("pair force", edges),
                .energy = Scalars("pair energy", edges),
                .logit = Scalars("logit", edges)};
  DeviceResults result{.forces = Vectors("forces", atoms),
                       .energies = Scalars("energies", atoms),
                       .coordination = Counts("coordination", atoms),
                       .weights = Scalars("weights", edges)};

  timed("xp::take (i)", [&] { xp::take(exec, system.positions, system.i, 0, xp::out(pair.x_i)); });
  timed("xp::take (j)", [&] { xp::take(exec, system.positions, system.j, 0, xp::out(pair.x_j)); });

  const Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>> each_edge(
      exec, 0, static_cast<std::int64_t>(edges));
  timed("pair term (Kokkos)", [&] { Kokkos::parallel_for("lj::pair_term", each_edge, pair); });

  timed("xp::add_at (forces)", [&] { xp::add_at(exec, result.forces, system.i, pair.force); });
  timed("xp::add_at (energies)", [&] { xp::add_at(exec, result.energies, system.i, pair.energy); });
  timed("xp::bincount", [&] { xp::bincount(exec, system.i, xp::out(result.coordination)); });

  const auto graph = xp::make_graph(system.row_offsets, system.j);
  timed("xp::sparse_softmax",
        [&] { xp::sparse_softmax(exec, graph, pair.logit, xp::out(result.weights)); });
  return result;
}

}  // namespace lj
