#pragma once

// The products on a sparse graph. The last two operands of each are the graph's offsets and
// columns. `graph` is the plan that they belong to, which keeps their transpose.

#include "primitives/apply.hpp"
#include "xp/attention.hpp"

namespace xp::detail::primitives {

/// The operands start with (a, b). Entry (i, j) gets the dot product of row i of a and row j of b.
struct Sddmm {
  static constexpr const char* name = "sddmm";
  SparsePlan graph;

  ArrayType infer(const char* call, Operands operands) const;
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet needs) { return saves_of_product(needs); }
  void vjp(Pass& pass) const;
};

/// The operands start with (values, x), and the matrix with those values, or its transpose,
/// multiplies x. A transposed product may have more or fewer `rows` than the graph has columns, as
/// long as it has one for each column that holds an entry.
struct Spmm {
  static constexpr const char* name = "spmm";
  SparsePlan graph;
  bool transposes;
  int64_t rows;

  Attributes attributes() const { return {{"transposes", transposes}, {"rows", rows}}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static Saves saves(OperandSet needs) { return saves_of_product(needs); }
  void vjp(Pass& pass) const;
};

/// Returns the shape of the heads, () or (heads,), of an operand that has `axes` other axes.
Shape heads_of(const char* call, const char* argument, const Array& x, int axes);
void require_one_per_row(const char* call, const char* argument, const Array& x,
                         const SparsePlan& graph);
void require_one_per_column(const char* call, const char* argument, const Array& x,
                            const SparsePlan& graph);

}  // namespace xp::detail::primitives
