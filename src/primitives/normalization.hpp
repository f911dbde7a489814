#pragma once

// The primitives that rescale each line of a dense array by a sum over that line.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// The operands are (x, weight, bias), of which the last two are optional. If it `centres`, it is
/// layer_norm, and otherwise normalize, which takes neither. Both act along the last axis.
struct Normalize {
  static constexpr const char* name = "normalize";
  bool centres;
  double eps;

  Attributes attributes() const { return {{"centres", centres}, {"eps", eps}}; }
  static Traits traits() { return {.acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet needs);
  OperandSet copies(Operands operands) const;
  void vjp(Pass& pass) const;
};

/// The operands are (gradient, x, weight), and it gives the gradient of `forward` for x.
struct NormalizeSlope {
  static constexpr const char* name = "normalize_slope";
  Normalize forward;

  Attributes attributes() const { return forward.attributes(); }
  static Traits traits() { return {.acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
};

/// Takes the softmax along an axis that is not empty.
struct Softmax {
  static constexpr const char* name = "softmax";
  int axis;

  Attributes attributes() const { return {{"axis", axis}}; }
  Traits traits() const { return {.acts_row_by_row = axis != 0}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.result = true}; }
  void vjp(Pass& pass) const;
};

}  // namespace xp::detail::primitives
