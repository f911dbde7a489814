#pragma once

// The primitives that only programs hold. A graph has no memory to share or to trust, so a write
// through a view, a stopped gradient and a check of indices must each be an operation in it.

#include "primitives/composition.hpp"
#include "primitives/copies.hpp"
#include "primitives/indices.hpp"
#include "primitives/views.hpp"

namespace xp::detail::program {

/// Gives its operand, and passes no gradient to it.
struct Detach {
  static constexpr const char* name = "detach";

  static ArrayType infer(const char* /*call*/, Operands operands) {
    return {operands[0].dtype(), operands[0].shape()};
  }
  static Array evaluate(Evaluation& /*evaluation*/, Operands operands) { return operands[0]; }
};

/// The operands are (y, inputs...), and it gives y, which a custom_gradient has made of the inputs.
/// The adjoint is code, which a program cannot hold, so a backward pass that gets here fails.
struct Opaque {
  static constexpr const char* name = "custom_gradient";

  static ArrayType infer(const char* call, Operands operands) {
    return Detach::infer(call, operands);
  }
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static void vjp(Pass& pass);
};

/// The operands are (x, values), in one dtype. It gives x with `values` in place of `view` of x.
template <class View>
struct Replace {
  static constexpr const char* name = std::is_same_v<View, primitives::SliceAxis> ? "replace_slice"
                                      : std::is_same_v<View, primitives::Select>
                                          ? "replace_select"
                                          : "replace_diagonal";
  View view;

  Attributes attributes() const { return view.attributes(); }
  static Traits traits() { return {.update = Update::merges}; }

  ArrayType infer(const char* call, Operands operands) const {
    const Shape part = view.infer(call, {&operands[0]}).shape;
    if (operands[1].shape() != part) {
      fail<ShapeError>(call, "values has shape ", operands[1].shape(),
                       ", but the selection has shape ", part);
    }
    return {operands[0].dtype(), operands[0].shape()};
  }

  Array evaluate(Evaluation& evaluation, Operands operands) const {
    const Array y = primitives::result_holding(evaluation, operands[0]);
    kernels::copy(evaluation.call(), apply(evaluation.call(), view, {&y}), operands[1]);
    return y;
  }

  void vjp(Pass& pass) const {
    const Array& g = pass.gradient();
    const Call call(gradient_call, {{"a gradient", &g}});
    const Array part = apply(call, view, {&g});
    pass.add(1, part);
    if (!pass.needs(0)) return;
    const Array zeros = broadcast_to(filled_with(call, {}, g.dtype(), 0), part.shape());
    pass.add(0, apply(call, *this, {&g, &zeros}));
  }
};

/// The operands are (x, values, indices), where the indices have rank 1. It is Put, but it checks
/// them first.
struct PutRows {
  static constexpr const char* name = "put_rows";
  Indexing indexing;

  static Traits traits() { return {.update = Update::merges}; }
  static ArrayType infer(const char* call, Operands operands);
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static Saves saves(OperandSet /*needs*/) { return {.operands = {2}}; }
  static void vjp(Pass& pass);
};

/// This is RowsOfEntries, but it checks the offsets first, and so fences.
struct RowsOfOffsets {
  static constexpr const char* name = "rows_of_offsets";
  int64_t entries;

  Attributes attributes() const { return {{"entries", Extent(entries)}}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

}  // namespace xp::detail::program
