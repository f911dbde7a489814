#pragma once

// What a pass writes a new graph with. It adds views in their simplest form, and folds constants.

#include <optional>
#include <vector>

#include "core/capture.hpp"
#include "primitives/views.hpp"
#include "program/graph.hpp"
#include "xp/tape.hpp"

namespace xp::detail::program {

/// The passes compute with real arrays on the host, whatever the caller is in the middle of.
struct PassScope {
  CaptureSwitch paused{nullptr};
  NoGrad untracked;
  InstanceFrame host{{Backend::host}, false};
};

class Rewriter : public GraphBuilder {
 public:
  /// The new graph has the inputs of the old one.
  explicit Rewriter(const Graph& old);

  /// Calls `rewrite` with each of the old graph's operations and its new operands, and returns the
  /// graph of the values that it gives.
  Graph rewritten(FunctionRef<ValueId(ValueId, std::vector<ValueId>)> rewrite);

  /// Adds the operation as it is, on other operands.
  ValueId add_like(const Operation& operation, std::vector<ValueId> operands);
  template <class Definition>
  ValueId add_simplest(const Definition& definition, std::vector<ValueId> operands) {
    return simplest(add(definition, std::move(operands)));
  }
  /// Returns a value with the same elements: a constant, or one that needs less of the graph.
  ValueId simplest(ValueId value);

  const Shape& shape_of(ValueId value) const { return (*this)[value].type.shape; }
  int64_t count_of(ValueId value) const;
  ValueId before_broadcast(ValueId value) const;

  ValueId filled(const ArrayType& type, const Scalar& number);
  ValueId broadcast(ValueId value, Shape shape);
  ValueId reshaped(ValueId value, Shape shape);
  ValueId converted(ValueId value, DType dtype);

 private:
  ValueId simplest_view(ValueId value);
  std::optional<ValueId> part_of_source(ValueId value, int axis, Int first);
  ValueId simplest_concatenation(ValueId value);
  ValueId folded(ValueId value);

  const Graph& old_;
  int64_t fold_budget_;
};

}  // namespace xp::detail::program
