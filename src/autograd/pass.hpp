#pragma once

// What a gradient rule sees of a backward pass. A rule computes with functions that are composed of
// primitives, so when the pass is recorded, its result can be differentiated in turn.

#include <memory>
#include <unordered_map>
#include <utility>

#include "autograd/cotangent.hpp"
#include "autograd/graph.hpp"
#include "core/function_ref.hpp"

namespace xp::detail {

/// Only the nodes that lead to a gradient that the caller wants have an entry.
using Cotangents = std::unordered_map<const Node*, Cotangent>;

/// One node's turn in a backward pass.
class Pass {
 public:
  Pass(std::shared_ptr<Node> node, Array gradient, Cotangents& cotangents)
      : node_(std::move(node)), gradient_(std::move(gradient)), cotangents_(cotangents) {}

  /// The gradient of the result has the result's shape and dtype, and any strides.
  const Array& gradient() const { return gradient_; }
  /// A rule takes the gradient at its last use, so that it can donate the memory.
  Array take_gradient() { return std::move(gradient_); }

  int operand_count() const { return static_cast<int>(node_->record.operands.size()); }
  /// Whether the operand is tracked and leads to a gradient that the caller wants.
  bool needs(int operand) const { return cotangent_of(operand) != nullptr; }
  /// Rules get sizes from here, and never from attributes that hold the forward pass's.
  const Shape& shape(int operand) const { return edge(operand).window.shape; }
  /// Returns the operand's shape and strides without its elements, to choose a gradient's layout.
  Array layout(int operand) const { return edge(operand).window.layout(); }

  /// These return the values that the rule has asked to be saved. In a recorded pass each is on
  /// the tape again, at the version that the operation saw.
  Array operand(int position) const;
  std::optional<Array> optional_operand(int position) const;
  Array result() const;
  /// Returns the by-product that the kernel kept, which is what `maker` gives for the same
  /// operands. Its gradient rule may read only operands that this one saves.
  template <class Definition>
  Array kept(const Definition& maker) const {
    if (!is_recording()) return saved(SavedValue::kept)->value;
    return kept_as_result_of(std::make_shared<PrimitiveOf<Definition>>(maker));
  }

  /// Adds to an operand's gradient, if it needs one. The term is summed over the axes that the
  /// operand was broadcast along, and cast to its dtype.
  void add(int operand, Array term);
  /// Calls `add_to(total)`, which adds in place to an array of the operand's shape and dtype.
  void add_with(int operand, FunctionRef<void(const Array&)> add_to);

  /// Returns `value` on the tape as a function of the operands and of `also`, of which nothing more
  /// is known. Differentiating it is an error that says that `name` has no gradient.
  Array opaque(const char* name, const Array& value, const Edge& also) const;
  /// Returns `value` on the tape, as a constant if it is not there yet.
  Array on_tape(const Array& value) const;

 private:
  const Edge& edge(int operand) const { return node_->record.operands[operand]; }
  Cotangent* cotangent_of(int operand) const;
  const SavedValue* saved(int slot) const;
  Array kept_as_result_of(std::shared_ptr<const GradientRule> maker) const;

  std::shared_ptr<Node> node_;
  Array gradient_;
  Cotangents& cotangents_;
};

}  // namespace xp::detail
