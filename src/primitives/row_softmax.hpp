#pragma once

// The softmax over the rows of a CRS graph. Its offsets and any order of its rows must have been
// checked, and values on its entries have the shape (entries) or (batch, entries).

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// A default-constructed graph has no offsets at all, and no rows.
inline int64_t row_count(const Array& offsets) {
  return larger(extent_of(offsets, 0) - 1, 0).code();
}

/// The operands are (offsets, x, w, d, row order), of which the last three are optional. It gives
/// w exp(x) / (row_sum(w exp(x)) + d).
struct RowSoftmax {
  static constexpr const char* name = "row_softmax";
  bool masked_rows_to_zero = false;

  Attributes attributes() const { return {{"masked_rows_to_zero", masked_rows_to_zero}}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  Array composed(Operands operands) const;
  static Saves saves(OperandSet needs);
  static void vjp(Pass& pass);
};

/// It has the operands of RowSoftmax, and gives the logarithm of each divisor as (batch, rows). A
/// row without a divisor gets infinity, which gives it no gradient.
struct RowLogTotals {
  static constexpr const char* name = "row_log_totals";

  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet /*needs*/) { return {.operands = {0, 1, 2}, .result = true}; }
  static void vjp(Pass& pass);
};

/// The operands are (offsets, y, dy, row order), and it gives y (dy - row_sum(y dy)), which is the
/// gradient for the logits of a softmax whose result was y.
struct RowSoftmaxSlope {
  static constexpr const char* name = "row_softmax_slope";

  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Array composed(Operands operands);
  static Saves saves(OperandSet needs) { return {OperandSet{0, 1}.with(2, needs.has(1))}; }
  static void vjp(Pass& pass);
};

/// Its operand is the offsets, and it gives the row of each of the entries as int32.
struct RowsOfEntries {
  static constexpr const char* name = "rows_of_entries";
  int64_t entries;

  Attributes attributes() const { return {{"entries", Extent(entries)}}; }
  ArrayType infer(const char* /*call*/, Operands /*operands*/) const { return {int32, {entries}}; }
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Returns the composed form of RowSoftmax for entries in any order. `rows` has the row of each,
/// which must be in [0, count).
Array softmax_by_rows(const Array& rows, Extent count, const Array& x, const Array* weights,
                      const Array* extra);

}  // namespace xp::detail::primitives
