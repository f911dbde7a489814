#include "md/structures/neighbours.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "md/structures/numbers.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

using HostExec = Kokkos::DefaultHostExecutionSpace;
using HostTriples = Kokkos::View<double* [3], Kokkos::LayoutRight, HostExec,
                                 Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

HostTriples triples_in(const std::vector<Vec3>& vectors) {
  static_assert(sizeof(Vec3) == 3 * sizeof(double));
  return HostTriples(reinterpret_cast<double*>(const_cast<Vec3*>(vectors.data())), vectors.size());
}

void require_near_origin(const System& system, double cutoff) {
  for (std::size_t atom = 0; atom < system.positions.size(); ++atom) {
    if (norm(system.positions[atom]) <= 1e12 * cutoff) continue;
    throw std::runtime_error("atom " + std::to_string(system.ids[atom]) +
                             " is more than 10^12 cutoffs from the origin");
  }
}

void require_apart(const System& system, const NeighbourGraph& graph) {
  if (graph.num_edges() == 0) return;
  const Array squares = vecdot(graph.vectors(), graph.vectors());
  if (min(squares).item<double>() >= coincident_distance * coincident_distance) return;
  const auto edge = argmin(squares).item<int64_t>();
  const auto [first, second] = std::minmax(
      {graph.centres()(edge).item<int32_t>(), graph.neighbours()(edge).item<int32_t>()});
  const bool is_across =
      norm(system.positions[second] - system.positions[first]) > coincident_distance;
  throw std::runtime_error("atoms " + std::to_string(system.ids[first]) + " and " +
                           std::to_string(system.ids[second]) + " coincide" +
                           (is_across ? " across the periodic boundary" : ""));
}

}  // namespace

Array as_array(const std::vector<Vec3>& vectors) {
  return asarray(Kokkos::DefaultExecutionSpace(), Array(triples_in(vectors)),
                 {.dtype = float64, .copy = true});
}

std::vector<Vec3> as_vectors(const Array& rows) {
  std::vector<Vec3> vectors(static_cast<std::size_t>(rows.extent(0)));
  Array(triples_in(vectors)).set({ellipsis}, asarray(HostExec(), rows, {.dtype = float64}));
  return vectors;
}

NeighbourSearchOptions search_options(const System& system) {
  const std::vector<Vec3> cell{system.box.a, system.box.b, system.box.c};
  return {.cell = asarray(HostExec(), Array(triples_in(cell)), {.dtype = float64, .copy = true}),
          .periodic = system.periodic};
}

NeighbourGraph find_neighbours(const System& system, double cutoff, bool canonical,
                               const PairLimit& limit) {
  require_near_origin(system, cutoff);
  NeighbourSearchOptions options = search_options(system);
  options.canonical = canonical;
  options.max_edges = limit.pairs;
  NeighbourGraph graph;
  try {
    graph = NeighbourGraph::from_positions(as_array(system.positions), cutoff, options);
  } catch (const ValueError& error) {
    if (std::string_view(error.what()).find("too many edges") == std::string_view::npos) throw;
    throw std::runtime_error("the cutoff " + format_real(cutoff) +
                             " gives too many pairs; the limit is " + std::to_string(limit.pairs) +
                             " (" + limit.reason + ")");
  }
  require_apart(system, graph);
  return graph;
}

}  // namespace xp::detail::md
