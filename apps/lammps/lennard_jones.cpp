#include "lennard_jones.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace xp_lammps {
namespace {

// The energy of an edge is repulsion / r^12 - attraction / r^6 - offset.
enum Coefficient : std::uint8_t { repulsion, attraction, offset, squared_cutoff, coefficients };

template <class Data, class Exec>
using Rows = Kokkos::View<Data, Kokkos::LayoutRight, Exec, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

template <class Real, class Exec>
struct AtomTerms {
  Rows<const std::int64_t*, Exec> offsets;
  Rows<const std::int32_t*, Exec> neighbours;
  Rows<const std::int32_t*, Exec> types;
  Rows<const Real* [3], Exec> vectors;
  Rows<const Real** [coefficients], Exec> table;
  Rows<Real* [3], Exec> gradients;
  Rows<double*, Exec> energies;

  KOKKOS_FUNCTION void operator()(std::int64_t atom) const {
    const Real* of_centre = &table(types(atom) - 1, 0, 0);
    double energy = 0;
    for (std::int64_t edge = offsets(atom), end = offsets(atom + 1); edge < end; ++edge) {
      const Real* c = of_centre + (types(neighbours(edge)) - 1) * coefficients;
      const Real d[3] = {vectors(edge, 0), vectors(edge, 1), vectors(edge, 2)};
      const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      const bool outside = r2 >= c[squared_cutoff];
      const Real inverse_r2 = outside ? 0 : 1 / r2;
      const Real inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
      const Real repulsive = c[repulsion] * inverse_r6;
      const Real slope = (6 * c[attraction] - 12 * repulsive) * inverse_r6 * inverse_r2;
      for (int axis = 0; axis < 3; ++axis) gradients(edge, axis) = slope * d[axis];
      if (!outside) energy += (repulsive - c[attraction]) * inverse_r6 - c[offset];
    }
    energies(atom) = energy;
  }
};

template <class Data, class Exec>
Rows<Data, Exec> rows_of(const xp::Array& array) {
  return xp::as_view<Data, Kokkos::LayoutRight, Exec>(array);
}

}  // namespace

LennardJones::LennardJones(int types)
    : types_(types), coefficients_(static_cast<std::size_t>(types) * types * coefficients) {}

void LennardJones::set_pair(int first, int second, double epsilon, double sigma, double cutoff,
                            bool shifted) {
  const double ratio = cutoff > 0 ? std::pow(sigma / cutoff, 6) : 0;
  for (const auto& [i, j] : {std::pair(first, second), std::pair(second, first)}) {
    double* c = &coefficients_[(static_cast<std::size_t>(i - 1) * types_ + j - 1) * coefficients];
    // Half of the usual 4 epsilon, since each pair is an edge from either end.
    c[repulsion] = 2 * epsilon * std::pow(sigma, 12);
    c[attraction] = 2 * epsilon * std::pow(sigma, 6);
    c[offset] = shifted ? 2 * epsilon * ratio * (ratio - 1) : 0;
    c[squared_cutoff] = cutoff * cutoff;
  }
  table_.reset();
}

template <class Real, class Exec>
Evaluation LennardJones::evaluate(const Surroundings& atoms) {
  const Exec exec;
  const xp::NeighbourGraph& graph = atoms.graph;
  if (!table_) {
    table_ =
        xp::as_strided(xp::asarray(exec, coefficients_, {.dtype = xp::dtype_of<Real>}),
                       {types_, types_, +coefficients}, {types_ * coefficients, +coefficients, 1});
  }
  const xp::Array gradients = xp::empty_like(exec, graph.vectors());
  const xp::Array energies = xp::empty(exec, {graph.num_atoms()}, {.dtype = xp::float64});
  const AtomTerms<Real, Exec> terms{rows_of<const std::int64_t*, Exec>(graph.offsets()),
                                    rows_of<const std::int32_t*, Exec>(graph.neighbours()),
                                    rows_of<const std::int32_t*, Exec>(atoms.types),
                                    rows_of<const Real* [3], Exec>(graph.vectors()),
                                    rows_of<const Real** [coefficients], Exec>(*table_),
                                    rows_of<Real* [3], Exec>(gradients),
                                    rows_of<double*, Exec>(energies)};
  // Dynamic, because the ghosts at the end have no edges.
  using Policy =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for("lj/xp", Policy(exec, 0, graph.num_atoms(), Kokkos::ChunkSize(256)), terms);
  return {gradients, energies};
}

Evaluation LennardJones::operator()(const Surroundings& atoms) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  using Device = Kokkos::DefaultExecutionSpace;
  const xp::Array& vectors = atoms.graph.vectors();
  const bool on_host = vectors.space() == xp::Space::host;
  if (vectors.dtype() == xp::float32)
    return on_host ? evaluate<float, Host>(atoms) : evaluate<float, Device>(atoms);
  return on_host ? evaluate<double, Host>(atoms) : evaluate<double, Device>(atoms);
}

}  // namespace xp_lammps
