#pragma once

// One run of a graph: its values so far, and the sizes that its names stand for.

#include <mutex>
#include <optional>
#include <vector>

#include "primitives/indices.hpp"
#include "program/graph.hpp"

namespace xp::detail::program {

/// Gives a graph's constants in the memory of a call. A device gets its copies on first use.
class Constants {
 public:
  explicit Constants(const Graph& graph) : graph_(graph) {}

  Array get(const Call& call, ValueId value) const;

 private:
  const Graph& graph_;
  mutable std::once_flag uploaded_;
  mutable std::vector<Array> on_device_;
};

/// Says which operand of an operation holds indices, and what they must obey.
struct IndexUse {
  int operand;
  Extent extent;
  Negative negative;
  /// Only errors use the axis.
  int axis;
};
std::optional<IndexUse> index_use(const Graph& graph, const Operation& operation);

class Frame {
 public:
  /// The inputs must fit the graph's, and `sizes` must have a value for each of their names. Under
  /// capture those are symbolic.
  Frame(const Call& call, const Graph& graph, const Constants& constants,
        const std::vector<Array>& inputs = {}, Extent::Values sizes = {});

  const Call& call() const { return call_; }
  const Graph& graph() const { return graph_; }

  const Array& operator[](ValueId value);
  void set(ValueId value, Array array) { values_[value] = std::move(array); }
  void release(ValueId value) { values_[value].reset(); }
  /// These return a size, or a shape, as it is in this run.
  Extent resolved(Extent size);
  Shape resolved(Shape shape);

  /// Applies one operation. It may overwrite its first operand if that is `spent`.
  void evaluate(ValueId value, bool spent);
  /// Applies operations of the kind `true_positions`. A device waits once for all of their sizes.
  void select_together(const std::vector<ValueId>& values);
  /// Applies, call by call, the operations that the wanted values need, and returns those values.
  std::vector<Array> compute(const std::vector<ValueId>& wanted);

  /// From now on, a device notes a fault, such as a bad index, and carries on, so that no operation
  /// has to wait.
  void defer_index_checks();
  /// Returns the int32 in which a device's kernels note a fault.
  const Array& fault_flag();
  /// Waits for the device, if any of its kernels may have noted a fault.
  bool has_noted_fault();

 private:
  struct CheckedIndices {
    ValueId value;
    IndexRule rule;
    std::shared_ptr<const PlanState> plan;
  };

  std::shared_ptr<const PlanState> checked_without_waiting(const Operation& operation);

  const Call& call_;
  const Graph& graph_;
  const Constants& constants_;
  std::vector<std::optional<Array>> values_;
  Extent::Values sizes_;
  /// A graph has few distinct formulas, so a list serves to remember their values.
  std::vector<std::pair<Extent, Extent>> formulas_;
  bool defers_checks_ = false;
  std::optional<Array> fault_flag_;
  std::vector<CheckedIndices> checked_;
};

}  // namespace xp::detail::program
