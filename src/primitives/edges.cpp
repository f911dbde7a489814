#include "primitives/edges.hpp"

#include "kernels/shared/edge_sums.hpp"
#include "primitives/composition.hpp"
#include "primitives/copies.hpp"

namespace xp::detail::primitives {
namespace {

void require_rows(const char* call, const char* argument, const Array& array, int64_t rows,
                  const char* things) {
  require_triples(call, argument, array);
  if (extent_of(array, 0) == rows) return;
  fail<ShapeError>(call, argument, " has shape ", array.shape(), ", but the graph has ", rows, " ",
                   things);
}

Array at_ends(const Array& of_atoms, const Indexing& end, const Array& indices) {
  return take(of_atoms, end.operand(indices), 0, {}, {});
}

Array summed_at_ends(const Array& of_edges, const Indexing& end, const Array& indices,
                     int64_t atoms) {
  return segment(Segment::sum, of_edges, end.operand(indices), atoms, {}, {});
}

Indexer neighbours_of(const Call& call, const EdgeEnds& ends, const Array& neighbours) {
  note_use(call, neighbours);
  return {call, "the graph", neighbours, ends.neighbours, nullptr, 0, ends.atoms};
}

}  // namespace

ArrayType EdgeVectors::infer(const char* call, Operands operands) const {
  require_rows(call, "x", operands[0], ends.atoms, "atoms");
  return {operands[0].dtype(), {operands[2].shape()[0], 3}};
}

Array EdgeVectors::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  Array vectors = evaluation.result();
  std::optional<Array> shifts;
  if (operands.optional(1) != nullptr) shifts = contiguous(operands[1]);
  kernels::subtract_ends(call, vectors, apart_from(call, operands[0], vectors), operands[2],
                         operands[3], or_null(shifts));
  return vectors;
}

Array EdgeVectors::composed(Operands operands) const {
  const Array& x = operands[0];
  const Array vectors =
      at_ends(x, ends.neighbours, operands[3]) - at_ends(x, ends.centres, operands[2]);
  return operands.optional(1) != nullptr ? vectors + cast_to(operands[1], x.dtype()) : vectors;
}

void EdgeVectors::vjp(Pass& pass) const {
  pass.add_with(0, [&](const Array& total) {
    const Array& g = pass.gradient();
    combine_at(Combine::sum, total, ends.neighbours.operand(pass.operand(3)), {g}, {});
    total -= summed_at_ends(g, ends.centres, pass.operand(2), ends.atoms);
  });
  pass.add(1, pass.take_gradient());
}

ArrayType AddForces::infer(const char* call, Operands operands) const {
  const Array& forces = operands[0];
  require_rows(call, "forces", forces, ends.atoms, "atoms");
  require_rows(call, "gradients", operands[1], operands[2].shape()[0], "edges");
  require_widens(call, "gradients", operands[1], "forces", forces);
  return {forces.dtype(), forces.shape()};
}

Array AddForces::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  Array forces = result_holding(evaluation, operands[0]);
  if (operands[1].size() == 0) return forces;
  const Array gradients = apart_from(call, operands[1], forces);
  const Array reactions = filled_with(call, forces.shape(), forces.dtype(), 0);
  neighbours_of(call, ends, operands[3]).scatter(Combine::sum, reactions, gradients);
  kernels::add_row_sums(call, forces, operands[4], gradients, reactions);
  return forces;
}

Array AddForces::composed(Operands operands) const {
  const Array gradients = cast_to(operands[1], operands[0].dtype());
  return operands[0] + (summed_at_ends(gradients, ends.centres, operands[2], ends.atoms) -
                        summed_at_ends(gradients, ends.neighbours, operands[3], ends.atoms));
}

void AddForces::vjp(Pass& pass) const {
  if (pass.needs(1)) {
    const Array& g = pass.gradient();
    pass.add(1, at_ends(g, ends.centres, pass.operand(2)) -
                    at_ends(g, ends.neighbours, pass.operand(3)));
  }
  pass.add(0, pass.take_gradient());
}

ArrayType Virial::infer(const char* call, Operands operands) const {
  require_rows(call, "gradients", operands[0], operands[1].shape()[0], "edges");
  return {operands[0].dtype(),
          operands.optional(2) != nullptr ? Shape{ends.atoms, 3, 3} : Shape{3, 3}};
}

Array Virial::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array vectors = contiguous(operands[1]);
  Array sums = evaluation.result();
  if (operands.optional(2) == nullptr) {
    kernels::copy(call, sums, kernels::sum_virial(call, operands[0], vectors));
    return sums;
  }
  const Array gradients = apart_from(call, operands[0], sums);
  // It takes one row of the tensor at a time, which bounds the scratch by the gradients' size.
  const Array terms = call.allocate(gradients.shape(), gradients.dtype());
  kernels::fill(call, sums, {});
  Indexer neighbours = neighbours_of(call, ends, operands[2]);
  for (int axis = 0; axis < 3 && terms.size() > 0; ++axis) {
    kernels::virial_terms(call, terms, gradients, axis, vectors);
    neighbours.scatter(Combine::sum, sums(slice(), axis), terms);
  }
  return sums;
}

Array Virial::composed(Operands operands) const {
  const Array& gradients = operands[0];
  const Array terms =
      -gradients(ellipsis, newaxis) * cast_to(operands[1], gradients.dtype())(slice(), newaxis);
  if (operands.optional(2) == nullptr) return sum(terms, {.axis = 0});
  return summed_at_ends(terms, ends.neighbours, operands[2], ends.atoms);
}

void Virial::vjp(Pass& pass) const {
  const std::optional<Array> neighbours = pass.optional_operand(2);
  const Array tensors =
      neighbours ? at_ends(pass.gradient(), ends.neighbours, *neighbours) : pass.gradient();
  const auto times = [](const Array& matrices, const Array& vectors) {
    return matmul(matrices, vectors(ellipsis, newaxis))(ellipsis, 0);
  };
  if (pass.needs(0)) pass.add(0, -times(tensors, pass.operand(1)));
  if (pass.needs(1)) pass.add(1, -times(matrix_transpose(tensors), pass.operand(0)));
}

}  // namespace xp::detail::primitives
