#include "kernels/edge_sums.hpp"
#include "ops/indices.hpp"
#include "xp/detail/neighbour_ops.hpp"

namespace xp::detail {
namespace {

void require_rows(const Call& call, const char* argument, const Array& array, int64_t rows,
                  const char* things) {
  require_triples(call, argument, array);
  if (array.shape()[0] == rows) return;
  fail<ShapeError>(call.name(), argument, " has shape ", array.shape(), ", but the graph has ",
                   rows, " ", things);
}

void require_gradients(const Call& call, const GraphState& graph, const Array& gradients) {
  require_rows(call, "gradients", gradients, graph.vectors.shape()[0], "edges");
}

Indexer neighbours_of(const Call& call, const GraphState& graph) {
  const IndexOperand neighbours = plan_operand(graph.neighbours.get());
  note_use(neighbours.array, call.instance());
  return {call, "the graph", neighbours, {}, nullptr, 0, graph.atoms};
}

}  // namespace

Array edge_vectors(const GraphState& graph, const Array& x, Destination destination) {
  const Array& centres = plan_indices(graph.centres.get());
  const Array& neighbours = plan_indices(graph.neighbours.get());
  const Array* shifts = graph.shifts ? &*graph.shifts : nullptr;
  const Call call(
      "xp::edge_vectors",
      {{"x", &x}, {"the graph", &centres}, {"the graph", &neighbours}, {"the graph", shifts}},
      destination);
  require_rows(call, "x", x, graph.atoms, "atoms");
  Array vectors = call.result({centres.size(), 3}, x.dtype());
  kernels::subtract_ends(call, vectors, apart_from(call, x, vectors), centres, neighbours, shifts);
  return vectors;
}

void add_forces(const Array& forces, const GraphState& graph, const Array& given_gradients) {
  const Call call(
      "xp::add_forces",
      {{"forces", &forces}, {"the graph", &graph.offsets}, {"gradients", &given_gradients}});
  require_rows(call, "forces", forces, graph.atoms, "atoms");
  call.require_writable("forces", forces);
  require_gradients(call, graph, given_gradients);
  require_widens(call, "gradients", given_gradients, "forces", forces);
  if (given_gradients.size() == 0) return;

  const Array gradients = apart_from(call, given_gradients, forces);
  const Array reactions = call.allocate(forces.shape(), forces.dtype());
  kernels::fill(call, reactions, {});
  neighbours_of(call, graph).scatter(Combine::sum, reactions, gradients);
  kernels::add_row_sums(call, forces, graph.offsets, gradients, reactions);
}

Array virial(const GraphState& graph, const Array& gradients, Destination destination) {
  const Call call("xp::virial", {{"gradients", &gradients}, {"the graph", &graph.vectors}},
                  destination);
  require_gradients(call, graph, gradients);
  Array total = call.result({3, 3}, gradients.dtype());
  kernels::copy(call, total, kernels::sum_virial(call, gradients, graph.vectors));
  return total;
}

Array atom_virial(const GraphState& graph, const Array& given_gradients, Destination destination) {
  const Call call("xp::atom_virial",
                  {{"gradients", &given_gradients}, {"the graph", &graph.vectors}}, destination);
  require_gradients(call, graph, given_gradients);
  Array sums = call.result({graph.atoms, 3, 3}, given_gradients.dtype());
  const Array gradients = apart_from(call, given_gradients, sums);
  // One row of the tensor at a time, which bounds the scratch by the size of the gradients.
  const Array terms = call.allocate(gradients.shape(), gradients.dtype());
  kernels::fill(call, sums, {});
  Indexer neighbours = neighbours_of(call, graph);
  const Strides& strides = sums.strides();
  for (int axis = 0; axis < 3 && terms.size() > 0; ++axis) {
    kernels::virial_terms(call, terms, gradients, axis, graph.vectors);
    neighbours.scatter(
        Combine::sum, restride(sums, {graph.atoms, 3}, {strides[0], strides[2]}, axis * strides[1]),
        terms);
  }
  return sums;
}

}  // namespace xp::detail
