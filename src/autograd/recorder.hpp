#pragma once

#include <memory>

#include "autograd/graph.hpp"

namespace xp::detail {

/// Puts one operation on the tape of its operands, of which one at least must be tracked.
class Recorder {
 public:
  /// Saves the operands that the rule will read, so it must be made before `destination` is
  /// written. It throws if the operands are on two tapes, or the destination cannot join a tape.
  Recorder(const char* name, std::shared_ptr<const GradientRule> rule, Operands operands,
           Destination destination = {});

  /// The operands that need a gradient.
  OperandSet needs() const { return needs_; }

  /// Returns `y`, which must be new memory, on the tape. `kept` is a by-product for the rule.
  Array result(const Array& y, const std::optional<Array>& kept = std::nullopt);
  /// Records that the result has been written over `x`, which is operand 0.
  void updated(const Array& x, Update update);

 private:
  void join(const Edge& edge);
  void save(int slot, const Array& value, bool copies);

  const char* name_;
  std::shared_ptr<Recording> tape_;
  Record record_;
  OperandSet needs_;
  bool saves_result_ = false;
};

}  // namespace xp::detail
