#pragma once

// The primitives that eliminate in square matrices, which are the last two axes of an operand.

#include <utility>

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

struct Determinant {
  static constexpr const char* name = "determinant";

  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet /*needs*/) { return {.operands = {0}, .result = true}; }
  static void vjp(Pass& pass);
};

/// The operands are (matrices, their determinants), and it gives each determinant's gradient.
struct Cofactors {
  static constexpr const char* name = "cofactors";
  /// Up to this size, `composed` takes minors, and never looks at the values.
  static constexpr int64_t cheap_minors = 4;

  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Array composed(Operands operands);
};

/// The operands are (matrices, right-hand sides). It fences, and a singular matrix is a ValueError.
struct Solve {
  static constexpr const char* name = "solve";

  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  /// Returns the solutions, and whether each matrix is singular. It neither fences nor throws.
  static std::pair<Array, Array> attempt(const Call& call, Operands operands);
  static Saves saves(OperandSet needs) { return {.operands = {0}, .result = needs.has(0)}; }
  static void vjp(Pass& pass);
};

/// Returns the shape of the batch, and throws unless the matrices are square.
Shape square_batch(const char* call, const char* argument, const Array& x);

}  // namespace xp::detail::primitives
