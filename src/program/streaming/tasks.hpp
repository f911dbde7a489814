#pragma once

// Groups a region's rows into tasks, each of which becomes one instruction, and puts them in order.

#include <vector>

#include "program/streaming/rows.hpp"

namespace xp::detail::program {

enum class Machine : std::uint8_t { host, device };

struct Task {
  StreamInstruction instruction;
  /// A sum reads two rows for each of its coefficients. The second of those, and any row that a
  /// task writes, may be `no_row`.
  std::vector<RowId> reads = {};
  std::vector<RowId> writes = {};
  std::vector<double> coefficients = {};
  /// These are the bits of a constant.
  std::int64_t bits = 0;
  /// This is the factor of a scatter.
  double factor = 1;
  /// It brings in many new rows, and so runs only when one of them is needed.
  bool is_source = false;
  /// It leaves no more rows alive than it found, and so runs as soon as it needs no new source.
  bool is_anchor = false;
  /// The region exists for its effect.
  bool is_goal = false;
};

struct TaskGraph {
  std::vector<Task> tasks;
  /// There may be more rows than the RowGraph has.
  std::vector<DType> row_dtypes;
};

TaskGraph tasks_of(const RowGraph& rows, Machine machine);

/// Returns an order that keeps few rows alive at once. On a device, it also puts the library calls
/// together, so that there are few launches between them.
std::vector<int> order_of_tasks(const TaskGraph& graph);

StreamCode code_of(const TaskGraph& graph, const std::vector<int>& order, Machine machine);

}  // namespace xp::detail::program
