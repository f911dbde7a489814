#pragma once

// The primitives that go between the atoms and the edges of a neighbour graph. Values on either
// have the shape (n, 3), and the edges are sorted by centre.

#include "primitives/apply.hpp"
#include "primitives/indices.hpp"
#include "xp/detail/neighbour_ops.hpp"

namespace xp::detail::primitives {

/// The plans of the operands that hold each edge's centre and neighbour.
struct EdgeEnds {
  EdgeEnds(const GraphState& graph)
      : atoms(graph.atoms),
        centres(plan_operand(graph.centres.get()), {}),
        neighbours(plan_operand(graph.neighbours.get()), {}) {}

  Attributes attributes() const { return neighbours.appended_to({{"atoms", atoms}}); }

  int64_t atoms;
  Indexing centres;
  Indexing neighbours;
};

/// The operands are (x, shifts, centres, neighbours), and the shifts are optional. It gives
/// x[neighbours] - x[centres] + shifts.
struct EdgeVectors {
  static constexpr const char* name = "edge_vectors";
  EdgeEnds ends;

  Attributes attributes() const { return ends.attributes(); }
  static Traits traits() { return {.acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  static Array evaluate(Evaluation& evaluation, Operands operands);
  Array composed(Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.permanent = {2, 3}}; }
  void vjp(Pass& pass) const;
};

/// The operands are (forces, gradients, centres, neighbours, the centres' offsets). Each edge's
/// gradient is added to its centre's force and taken from its neighbour's.
struct AddForces {
  static constexpr const char* name = "add_forces";
  EdgeEnds ends;

  Attributes attributes() const { return ends.attributes(); }
  static Traits traits() { return {.update = Update::adds}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.permanent = {2, 3}}; }
  void vjp(Pass& pass) const;
};

/// The operands are (gradients, vectors, neighbours), and it sums minus the outer product of the
/// first two: for each neighbour, or over all edges if no neighbours are given.
struct Virial {
  static constexpr const char* name = "virial";
  EdgeEnds ends;

  Attributes attributes() const { return ends.attributes(); }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet needs) {
    return {.operands = saves_of_product(needs).operands, .permanent = {2}};
  }
  void vjp(Pass& pass) const;
};

}  // namespace xp::detail::primitives
