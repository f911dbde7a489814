#pragma once

// The primitives that show their one operand's elements in another arrangement, and run no kernel.
// While a view shares memory with a tracked array, the tape follows it as a window and does not
// call its gradient rule.

#include "primitives/apply.hpp"
#include "xp/subscript.hpp"

namespace xp::detail::primitives {

/// Picks a range of one axis, by the rules of Python's slices.
struct SliceAxis {
  static constexpr const char* name = "slice";
  int axis;
  Slice range;

  Attributes attributes() const {
    return {{"axis", axis},
            {"start", range.start},
            {"stop", range.stop},
            {"step", int64_t{range.step}}};
  }
  Traits traits() const { return {.is_view = true, .acts_row_by_row = axis != 0}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Picks one entry of an axis, and drops the axis. A negative index counts from the end.
struct Select {
  static constexpr const char* name = "select";
  int axis;
  int64_t index;

  Attributes attributes() const { return {{"axis", axis}, {"index", Extent(index)}}; }
  Traits traits() const { return {.is_view = true, .acts_row_by_row = axis != 0}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Axis k of the result is axis `axes[k]` of the operand, where `axes` is a permutation.
struct Permute {
  static constexpr const char* name = "permute";
  Shape axes;

  Permute inverse() const;
  Attributes attributes() const { return {{"axes", axes}}; }
  Traits traits() const {
    return {.is_view = true, .acts_row_by_row = !axes.empty() && axes[0] == 0};
  }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Lists the elements in row-major order under another shape, of which one extent may be -1. It
/// copies them if no strides can show them so.
struct Reshape {
  static constexpr const char* name = "reshape";
  Shape shape;

  Attributes attributes() const { return {{"shape", shape}}; }
  static Traits traits() { return {.is_view = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static void vjp(Pass& pass);
};

/// Repeats the elements along new leading axes, and along axes of extent 1.
struct Broadcast {
  static constexpr const char* name = "broadcast";
  Shape shape;

  Attributes attributes() const { return {{"shape", shape}}; }
  static Traits traits() { return {.is_view = true, .acts_row_by_row = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static void vjp(Pass& pass);
};

/// Picks a diagonal of the last two axes, which is above the main one if `offset` is positive.
struct Diagonal {
  static constexpr const char* name = "diagonal";
  int64_t offset;

  Attributes attributes() const { return {{"offset", offset}}; }
  static Traits traits() { return {.is_view = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  void vjp(Pass& pass) const;
};

/// Shows any memory within the operand's span. What that holds depends on the operand's strides and
/// not only on its elements, so this view has a gradient only as a window.
struct Strided {
  static constexpr const char* name = "strided";
  Shape shape;
  Strides strides;
  int64_t offset;

  Attributes attributes() const {
    return {{"shape", shape}, {"strides", strides}, {"offset", offset}};
  }
  static Traits traits() { return {.is_view = true}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Returns the strides that show the elements of `x` under `shape` without a copy, if there are
/// any.
std::optional<Strides> strides_for(const Array& x, const Shape& shape);

}  // namespace xp::detail::primitives
