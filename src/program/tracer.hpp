#pragma once

// The Tracer turns what a function does into a graph. A graph's values never change, but a function
// may write to its arrays, and through views of them. So a placeholder does not hold a value
// itself: its Storage is a Cell, which holds the value that the array has now. Cells that would
// share memory form a tree. A write climbs to the root, making a new value at each step, and then
// every view in the tree is taken again.

#include <memory>
#include <vector>

#include "core/capture.hpp"
#include "program/graph.hpp"

namespace xp::detail::program {

class Tracer final : public Capture {
 public:
  explicit Tracer(const std::vector<ArrayType>& inputs);

  std::vector<Array> inputs();
  Graph finish(const std::vector<Array>& results);

  Array apply(Caller caller, const Primitive& primitive, Operands operands,
              Placing placing) override;
  Array placeholder_for(const Array& x) override;
  Array value_of(const char* call, const Array& placeholder) override;
  Array alias_of(const Array& placeholder, bool detaches) override;
  Array snapshot_of(const Array& placeholder) override;
  Array base_of(const Array& placeholder) override;
  Array view_like(const Array& placeholder, const Array& other) override;
  Array opaque(const Array& y, const std::vector<Array>& inputs) override;

 private:
  struct Cell;

  Cell& cell_of(const Array& placeholder) const;
  Array array_on(Cell& cell) const;
  /// Returns an array that holds the value, shares nothing, and has no history.
  Array fresh(ValueId value) const;
  ValueId detached(ValueId value);

  /// Adds a primitive to the graph, and to the tape if an operand is tracked.
  Array record(const char* call, const Primitive& primitive, Operands operands);
  /// Ties a view's result to the array that it is a view of, unless it would be a copy.
  void attach(const Array& result, const Primitive& view, const Array& source) const;
  void require_destination(const char* call, const Array& out, const ArrayType& type) const;
  void write(const Array& out, Array value);
  Array put_back(const Cell& view, const Array& values);
  void refresh_views(Cell& cell, bool with_history, const Cell* tracked_root);

  GraphBuilder builder_;
  /// This tells the cells of one capture from those of another.
  std::uint64_t number_;
  Space space_;
};

}  // namespace xp::detail::program
