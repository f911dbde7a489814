#include "ops/edge_functions.hpp"

#include "kernels/shared/edge_sums.hpp"
#include "ops/composition.hpp"
#include "ops/indices.hpp"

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
  note_use(call, neighbours.array);
  return {call, "the graph", neighbours, {}, nullptr, 0, graph.atoms};
}

Array at_ends(const Array& of_atoms, const std::shared_ptr<const PlanState>& ends) {
  return take(of_atoms, plan_operand(ends.get()), 0, {}, {});
}

// Inputs: the gradients and the edge vectors.
Rule virial_rule(Step& step, const GraphState& graph, const Array& gradients) {
  return [neighbours = graph.neighbours, g = step.needs(1) ? step.save(gradients) : Array(),
          d = step.needs(0) ? step.save(graph.vectors) : Array()](Pass& pass) {
    const Array tensors =
        pass.gradient().ndim() == 2 ? pass.gradient() : at_ends(pass.gradient(), neighbours);
    if (pass.needs(0)) pass.add(0, -matmul(tensors, d(ellipsis, newaxis))(ellipsis, 0));
    if (pass.needs(1))
      pass.add(1, -matmul(matrix_transpose(tensors), g(ellipsis, newaxis))(ellipsis, 0));
  };
}

}  // namespace

Rule edge_vectors_rule(const GraphState& graph) {
  return [centres = graph.centres, neighbours = graph.neighbours](Pass& pass) {
    pass.add_with(0, [&](const Array& total) {
      combine_at(Combine::sum, total, plan_operand(neighbours.get()), {pass.gradient()}, {});
      total -= segment(Segment::sum, pass.gradient(), plan_operand(centres.get()), total.shape()[0],
                       {}, {});
    });
    pass.add(1, pass.take_gradient());
  };
}

Array edge_vectors(const GraphState& graph, const Array& x, Destination destination) {
  const Array& centres = plan_indices(graph.centres.get());
  const Array& neighbours = plan_indices(graph.neighbours.get());
  const Array* shifts = graph.shifts ? &*graph.shifts : nullptr;
  const Call call(
      "xp::edge_vectors",
      {{"x", &x}, {"the graph", &centres}, {"the graph", &neighbours}, {"the graph", shifts}},
      destination);
  require_rows(call, "x", x, graph.atoms, "atoms");
  Step step(call.name(), {&x, shifts}, destination);
  Array vectors = call.result(step.destination(), {centres.size(), 3}, x.dtype(), Order::row_major);
  kernels::subtract_ends(call, vectors, apart_from(call, x, vectors), centres, neighbours, shifts);
  return step ? step.result(vectors, edge_vectors_rule(graph)) : vectors;
}

void add_forces(const Array& forces, const GraphState& graph, const Array& given_gradients) {
  const Call call(
      "xp::add_forces",
      {{"forces", &forces}, {"the graph", &graph.offsets}, {"gradients", &given_gradients}});
  require_rows(call, "forces", forces, graph.atoms, "atoms");
  call.require_writable("forces", forces);
  require_gradients(call, graph, given_gradients);
  require_widens(call, "gradients", given_gradients, "forces", forces);

  Step step(call.name(), {&given_gradients}, InPlaceOf{forces});
  if (given_gradients.size() > 0) {
    const Array gradients = apart_from(call, given_gradients, forces);
    const Array reactions = filled_with(call, forces.shape(), forces.dtype(), 0);
    neighbours_of(call, graph).scatter(Combine::sum, reactions, gradients);
    kernels::add_row_sums(call, forces, graph.offsets, gradients, reactions);
  }
  if (!step) return;
  step.added([centres = graph.centres, neighbours = graph.neighbours](Pass& pass) {
    pass.add(0, at_ends(pass.gradient(), centres) - at_ends(pass.gradient(), neighbours));
  });
}

Array virial(const GraphState& graph, const Array& gradients, Destination destination) {
  const Call call("xp::virial", {{"gradients", &gradients}, {"the graph", &graph.vectors}},
                  destination);
  require_gradients(call, graph, gradients);
  Step step(call.name(), {&gradients, &graph.vectors}, destination);
  Array total = call.result(step.destination(), {3, 3}, gradients.dtype(), Order::row_major);
  kernels::copy(call, total, kernels::sum_virial(call, gradients, graph.vectors));
  return step ? step.result(total, virial_rule(step, graph, gradients)) : total;
}

Array atom_virial(const GraphState& graph, const Array& given_gradients, Destination destination) {
  const Call call("xp::atom_virial",
                  {{"gradients", &given_gradients}, {"the graph", &graph.vectors}}, destination);
  require_gradients(call, graph, given_gradients);
  Step step(call.name(), {&given_gradients, &graph.vectors}, destination);
  Array sums = call.result(step.destination(), {graph.atoms, 3, 3}, given_gradients.dtype(),
                           Order::row_major);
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
  return step ? step.result(sums, virial_rule(step, graph, given_gradients)) : sums;
}

}  // namespace xp::detail
