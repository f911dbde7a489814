#pragma once

// The primitives that find positions. Their results are int64, so they have no gradient.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Finds the first maximum or minimum along an axis that is not empty, and keeps the axis.
struct FindExtreme {
  static constexpr const char* name = "find_extreme";
  Function function;
  int axis;

  Attributes attributes() const { return {{"function", function}, {"axis", axis}}; }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Gives the positions that sort each line along an axis. Equal elements keep their order.
struct Argsort {
  static constexpr const char* name = "argsort";
  int axis;
  bool descending;

  Attributes attributes() const { return {{"axis", axis}, {"descending", descending}}; }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// The operands are (sorted, values), in one dtype. It finds where each value would be inserted.
struct SearchSorted {
  static constexpr const char* name = "search_sorted";
  bool after_equals;

  Attributes attributes() const { return {{"after_equals", after_equals}}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Lists the positions of the true entries of a mask of rank 1. It fences.
struct TruePositions {
  static constexpr const char* name = "true_positions";

  static Traits traits() { return {.has_data_dependent_size = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
};

/// Lists each position of its operand, which has rank 1, as often as the count there. It fences.
struct RepeatPositions {
  static constexpr const char* name = "repeat_positions";

  static Traits traits() { return {.has_data_dependent_size = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
};

}  // namespace xp::detail::primitives
