#pragma once

// What an operation needs to put itself on the tape. One that is composed of others needs nothing.
//
//   Step step("xp::f", {&x}, destination);
//   const Array y = ...;  // into step.destination(); nothing is recorded meanwhile
//   if (!step) return y;
//   return step.result(y, [x = step.save(x)](Pass& pass) { pass.add(0, pass.gradient() * x); });

#include <initializer_list>
#include <span>
#include <unordered_map>

#include "autograd/graph.hpp"
#include "core/function_ref.hpp"
#include "xp/tape.hpp"

namespace xp::detail {

/// Whether a call that reads the array is recorded. Null is not.
inline bool is_tracked(const Array* array) {
  if (array == nullptr) return false;
  const auto& storage = ArrayAccess::storage(*array);
  return storage && storage->history && is_recording() && track_of(*array) != nullptr;
}

/// The destination of an in-place call.
struct InPlaceOf {
  const Array& x;
};

/// One call. It is false, and does nothing, unless it has a tracked operand.
class Step {
 public:
  using Inputs = std::span<const Array* const>;

  Step(const char* name, Inputs inputs, Destination destination = {}) : destination_(destination) {
    for (const Array* input : inputs) {
      if (!is_tracked(input)) continue;
      begin(name, inputs, destination.out);
      break;
    }
  }
  Step(const char* name, std::initializer_list<const Array*> inputs, Destination destination = {})
      : Step(name, Inputs(inputs.begin(), inputs.size()), destination) {}
  Step(const char* name, std::initializer_list<const Array*> inputs, InPlaceOf target)
      : Step(name, inputs, Destination{.out = &target.x}) {
    if (!active_ && is_tracked(&target.x)) begin(name, {inputs.begin(), inputs.size()}, &target.x);
  }

  explicit operator bool() const { return active_ != nullptr; }
  bool needs(int input) const;

  /// Where the call must put its result. A recorded one is copied to `out` afterwards, so that it
  /// never overwrites what it saves.
  Destination destination() const { return active_ ? Destination{} : destination_; }

  /// The value for a rule to hold. An operand that nothing keeps alive is copied.
  Array save(const Array& value);

  /// `y`, which must be new, on the tape.
  Array result(const Array& y, Rule rule);
  /// Records that terms were added to the destination, or that it was replaced.
  void added(Rule rule) { changed(Node::Kind::addition, std::move(rule)); }
  void assigned(Rule rule) { changed(Node::Kind::assignment, std::move(rule)); }

 private:
  struct Active {
    const char* name;
    std::shared_ptr<Recording> tape;
    Contents contents;
    RecordingSwitch pause{false};
  };

  void begin(const char* name, Inputs inputs, const Array* target);
  void changed(Node::Kind kind, Rule rule);

  Destination destination_;
  std::unique_ptr<Active> active_;
};

using Cotangents = std::unordered_map<const Node*, Cotangent>;

/// One node's turn in a backward pass.
class Pass {
 public:
  Pass(const Node& node, Array gradient, Cotangents& cotangents)
      : node_(node), gradient_(std::move(gradient)), cotangents_(cotangents) {}

  /// Of the result, in its shape and dtype, with any strides.
  const Array& gradient() const { return gradient_; }
  /// The same for the last time, so that its memory can be reused.
  Array take_gradient() { return std::move(gradient_); }

  bool needs(int input) const { return node_.contents.inputs[input].node != nullptr; }
  /// Sums over the axes that the input was broadcast along, and casts to its dtype.
  void add(int input, Array term);
  /// Calls `add_to(sum)`, which adds in place to an array in the input's shape and dtype.
  void add_with(int input, FunctionRef<void(const Array&)> add_to);

 private:
  const Node& node_;
  Array gradient_;
  Cotangents& cotangents_;
};

Cotangent& cotangent_of(Cotangents& cotangents, const Node& node);

/// The rule of a copy or a cast.
void pass_through(Pass& pass);

/// x = values, which have its shape, in any dtype and memory space. It is recorded.
void assign(const Call& call, const Array& x, const Array& values);

}  // namespace xp::detail
