#pragma once

// Groups a region's rows into tasks, each of which becomes one instruction, and puts them in order.

#include <vector>

#include "core/function_ref.hpp"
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
  /// Its first term is the earlier part of a long sum, times 1 or -1, which nothing else reads, and
  /// the other terms may be added up before it.
  bool continues_sum = false;
};

struct TaskGraph {
  std::vector<Task> tasks;
  /// There may be more rows than the RowGraph has.
  std::vector<DType> row_dtypes;
};

TaskGraph tasks_of(const RowGraph& rows, Machine machine);

/// Returns an order that keeps few rows alive at once.
std::vector<int> order_of_tasks(const TaskGraph& graph);

StreamInstruction& append_instruction(StreamCode& code, const Task& task,
                                      FunctionRef<uint32_t(RowId)> offset_of);

StreamCode host_code_of(const TaskGraph& graph);

}  // namespace xp::detail::program
