#pragma once

// The primitives behind subscripts that hold arrays. Those that take several arrays of indices
// take one for each leading axis of x. The arrays are int64, in range, and broadcast together.

#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Checks indices into an axis of this extent, and gives them in [0, extent) as int64. It fences.
struct ResolveIndices {
  static constexpr const char* name = "resolve_indices";
  int64_t extent;
  /// Only errors use the axis.
  int axis;

  Attributes attributes() const { return {{"extent", Extent(extent)}, {"axis", axis}}; }
  static Traits traits() { return {.is_elementwise = true, .acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// The operands are (x, indices...). The result has the indices' shape, and then the other axes.
struct Pick {
  static constexpr const char* name = "pick";

  static Traits traits() { return {.acts_row_by_row = true}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet needs);
  static OperandSet copies(Operands /*operands*/) { return saves({}).operands; }
  static void vjp(Pass& pass);
};

/// The operands are (x, values, indices...), and `values`, in the dtype of x, replaces what Pick
/// would read. Where indices repeat, the last value stays.
struct Put {
  static constexpr const char* name = "put";

  static Traits traits() { return {.update = Update::merges}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet needs);
  static OperandSet copies(Operands /*operands*/) { return saves({}).operands; }
  static void vjp(Pass& pass);
};

/// The operands are (x, mask, values), where the mask has the leading axes of x. The rows that it
/// marks are replaced by a scalar, by one row, or by one row each.
struct PutMasked {
  static constexpr const char* name = "put_masked";

  static Traits traits() { return {.update = Update::merges}; }
  static ArrayType infer(const char* call, Operands operands);
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static Saves saves(OperandSet /*needs*/) { return {.operands = {1}}; }
  static OperandSet copies(Operands /*operands*/) { return {1}; }
  static void vjp(Pass& pass);
};

/// These apply Pick and Put. The second writes in place.
Array picked(const Call& call, const Array& x, const std::vector<Array>& indices);
void put(const Call& call, const Array& x, const Array& values, const std::vector<Array>& indices);

}  // namespace xp::detail::primitives
