#pragma once

// The primitives that combine the elements along some axes. Those are distinct and resolved.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Combines by add, multiply, maximum or minimum, in `dtype`. If it `keeps_axes`, they stay with
/// extent 1. One that `chooses` an element, as max does and `any` does not, needs one to choose.
struct Reduce {
  static constexpr const char* name = "reduce";
  Function function;
  Shape axes;
  DType dtype;
  bool keeps_axes = true;
  bool chooses = false;

  Attributes attributes() const {
    return {{"function", function},
            {"axes", axes},
            {"dtype", dtype},
            {"keeps_axes", keeps_axes},
            {"chooses", chooses}};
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

/// Returns the number of elements that a reduction along these axes combines into each result.
Extent count_along(const char* call, const Shape& shape, const Shape& axes);
/// Refuses to look for the largest or smallest of no elements.
void require_choices(const char* call, const Shape& shape, const Shape& axes);

}  // namespace xp::detail::primitives
