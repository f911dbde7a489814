#pragma once

// The primitives that combine the elements along some axes. Those are distinct and resolved.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Combines by add, multiply, maximum or minimum, in `dtype`. If it `keeps_axes`, they stay with
/// extent 1.
struct Reduce {
  static constexpr const char* name = "reduce";
  Function function;
  Shape axes;
  DType dtype;
  bool keeps_axes = true;

  Attributes attributes() const {
    return {{"function", function}, {"axes", axes}, {"dtype", dtype}, {"keeps_axes", keeps_axes}};
  }
  Traits traits() const { return {.acts_row_by_row = !axis_set(axes)[0]}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Saves saves(OperandSet needs) const;
  void vjp(Pass& pass) const;
};

/// Takes the Euclidean norm of floats, and keeps the axes. Its gradient is 0 at the origin.
struct Norm {
  static constexpr const char* name = "norm";
  Shape axes;

  Attributes attributes() const { return {{"axes", axes}}; }
  Traits traits() const { return {.acts_row_by_row = !axis_set(axes)[0]}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.operands = {0}, .result = true}; }
  static void vjp(Pass& pass);
};

}  // namespace xp::detail::primitives
