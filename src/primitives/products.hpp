#pragma once

// The primitives that multiply dense matrices, and the network layers that are fused with them.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// The operands are (a, b, bias), and it gives activation(a b + bias) over the last two axes. The
/// other axes broadcast. Only floats may have a bias, which has one entry for each column, or an
/// activation.
struct MatrixProduct {
  static constexpr const char* name = "matrix_product";
  std::optional<Function> activation = std::nullopt;

  Attributes attributes() const {
    return activation ? Attributes{{"activation", activation}} : Attributes{};
  }
  static Traits traits() { return {.acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  Saves saves(OperandSet needs) const;
  void vjp(Pass& pass) const;
};

/// The operands are (x, weight, bias), and it gives tanh(x weight + bias) + [x, x, ...] for a
/// matrix x. The host finishes each tile of rows while it is in the cache.
struct ResidualLayer {
  static constexpr const char* name = "residual_layer";

  static Traits traits() { return {.acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Array composed(Operands operands);
  static Saves saves(OperandSet needs);
  static void vjp(Pass& pass);
};

/// The operands are (gradient, the layer's tanh, weight), and it gives that layer's gradient for x.
struct ResidualSlope {
  static constexpr const char* name = "residual_slope";

  static Traits traits() { return {.acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Array composed(Operands operands);
};

/// Either shape may also be that of a vector.
void require_multipliable(const char* call, const Shape& a, const Shape& b);
/// Returns y + [x, x, ...], for a matrix y that is a whole number of times as wide as x.
Array with_residual(const Array& y, const Array& x);

}  // namespace xp::detail::primitives
