#pragma once

// The element-wise primitives. One of them stands for every function of core/function.hpp.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Applies a function to operands that broadcast, and that are converted to `dtype` as they are
/// read. Any of them may be a number.
struct Map {
  static constexpr const char* name = "map";
  Function function;
  DType dtype;

  Attributes attributes() const { return {{"function", function}, {"dtype", dtype}}; }
  Traits traits() const;
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;

  bool has_gradient() const;
  Saves saves(OperandSet needs) const;
  OperandSet copies(Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Takes a square root whose gradient is 0 at 0, where the true slope is not finite.
struct FlatRoot {
  static constexpr const char* name = "flat_root";

  static Traits traits() { return {.is_elementwise = true, .acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet /*needs*/) { return {.result = true}; }
  static void vjp(Pass& pass);
};

/// Applies a function of two floats that has no public name.
Array mapped(Function function, const Array& a, const Array& b);
/// Returns function(gradient, other), in the gradient's own memory if that can be donated.
Array mapped_donating(Function function, Array gradient, const Array& other);
/// Returns a / b, but 0 where b is 0.
inline Array ratio_or_zero(const Array& a, const Array& b) {
  return mapped(Function::divide_or_zero, a, b);
}

}  // namespace xp::detail::primitives
