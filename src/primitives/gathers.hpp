#pragma once

// The primitives that read at indices. The operands are (x, indices).

#include "primitives/apply.hpp"
#include "primitives/indices.hpp"

namespace xp::detail::primitives {

/// Picks whole entries of an axis by indices of rank 1.
struct Gather {
  static constexpr const char* name = "gather";
  int axis;
  Indexing indexing;

  Attributes attributes() const { return indexing.appended_to({{"axis", axis}}); }
  static Traits traits() { return {.acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet /*needs*/) const { return indexing.saving(1); }
  void vjp(Pass& pass) const;
};

/// Picks one element along an axis for each index. The other axes broadcast.
struct GatherAlong {
  static constexpr const char* name = "gather_along";
  int axis;
  Indexing indexing;

  Attributes attributes() const { return indexing.appended_to({{"axis", axis}}); }
  static Traits traits() { return {.acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet /*needs*/) const { return indexing.saving(1); }
  void vjp(Pass& pass) const;
};

}  // namespace xp::detail::primitives
