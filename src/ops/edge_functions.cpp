#include "primitives/composition.hpp"
#include "primitives/edges.hpp"

namespace xp::detail {

Array edge_vectors(const GraphState& graph, const Array& x, Destination destination) {
  const Array& centres = plan_indices(graph.centres.get());
  const Array& neighbours = plan_indices(graph.neighbours.get());
  const Array* shifts = or_null(graph.shifts);
  const Call call(
      "xp::edge_vectors",
      {{"x", &x}, {"the graph", &centres}, {"the graph", &neighbours}, {"the graph", shifts}},
      destination);
  return apply(call, primitives::EdgeVectors{graph}, {&x, shifts, &centres, &neighbours},
               destination);
}

void add_forces(const Array& forces, const GraphState& graph, const Array& gradients) {
  const Call call("xp::add_forces",
                  {{"forces", &forces}, {"the graph", &graph.offsets}, {"gradients", &gradients}});
  call.require_writable("forces", forces);
  apply(call, primitives::AddForces{graph},
        {&forces, &gradients, &plan_indices(graph.centres.get()),
         &plan_indices(graph.neighbours.get()), &graph.offsets},
        in_place_of(forces));
}

Array virial(const GraphState& graph, const Array& gradients, Destination destination) {
  const Call call("xp::virial", {{"gradients", &gradients}, {"the graph", &graph.vectors}},
                  destination);
  return apply(call, primitives::Virial{graph}, {&gradients, &graph.vectors}, destination);
}

Array atom_virial(const GraphState& graph, const Array& gradients, Destination destination) {
  const Call call("xp::atom_virial", {{"gradients", &gradients}, {"the graph", &graph.vectors}},
                  destination);
  return apply(call, primitives::Virial{graph},
               {&gradients, &graph.vectors, &plan_indices(graph.neighbours.get())}, destination);
}

}  // namespace xp::detail
