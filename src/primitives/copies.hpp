#pragma once

// The primitives that copy elements as they are, or cast them.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Copies its operand into a dtype. The two may lie in different memory spaces.
struct Convert {
  static constexpr const char* name = "convert";
  DType dtype;
  /// This chooses the layout, and changes no value. If it is unset, the operand's order stays.
  std::optional<Order> order = std::nullopt;

  Attributes attributes() const { return {{"dtype", dtype}}; }
  static Traits traits() { return {.is_elementwise = true, .acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static void vjp(Pass& pass) { pass.add(0, pass.take_gradient()); }
};

/// The operands are (x, values), of one shape. The result is `values` in the dtype of `x`.
struct Assign {
  static constexpr const char* name = "assign";

  static Traits traits() {
    return {.is_elementwise = true, .acts_row_by_row = true, .update = Update::replaces};
  }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static void vjp(Pass& pass) { pass.add(1, pass.take_gradient()); }
};

/// Joins any number of operands along an axis, in the dtype that they promote to.
struct Concatenate {
  static constexpr const char* name = "concatenate";
  int axis;

  Attributes attributes() const { return {{"axis", axis}}; }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Returns the result's memory, holding the elements of operand 0, for a kernel that changes some.
Array result_holding(Evaluation& evaluation, const Array& x);

}  // namespace xp::detail::primitives
