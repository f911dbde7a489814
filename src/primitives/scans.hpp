#pragma once

// The primitives in which each entry along an axis builds on the one before.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Takes the running sum or product, in `dtype`. It may start with the sum or product of nothing.
struct Scan {
  static constexpr const char* name = "scan";
  Function function;
  int axis;
  DType dtype;
  bool includes_initial = false;

  Attributes attributes() const {
    return {{"function", function},
            {"axis", axis},
            {"dtype", dtype},
            {"includes_initial", includes_initial}};
  }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet needs) const;
  void vjp(Pass& pass) const;
};

/// The operands are (a, b), of one shape and dtype, and r[i] = b[i] + a[i] r[i - 1], from r[0] =
/// b[0]. The gradient of a running product is such a recurrence, and so is that of a recurrence.
/// Neither divides, so every order is exact where a factor is 0.
struct Recurrence {
  static constexpr const char* name = "recurrence";
  int axis;

  Attributes attributes() const { return {{"axis", axis}}; }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static Saves saves(OperandSet needs) { return {.operands = {0}, .result = needs.has(0)}; }
  void vjp(Pass& pass) const;
};

/// Returns, for each element, the product of those before it along the axis.
Array products_before(const Array& x, int axis);

}  // namespace xp::detail::primitives
