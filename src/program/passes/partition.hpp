#pragma once

// Divides a graph into streamed regions and single calls, and puts them in order.
//
// A value that streams is not kept. Each region that needs it computes it again from what is in
// memory, which is how a backward pass comes to save nothing for each edge.

#include <variant>
#include <vector>

#include "program/streaming/tables.hpp"

namespace xp::detail::program {

struct Partition {
  /// There is one for each operation. Those that are not worth streaming have lost their length.
  std::vector<Verdict> verdicts;
  std::vector<std::variant<ValueId, RegionOutline>> steps;
};

inline constexpr const char* too_many_rows = "the program has too many rows to plan";

/// If all of it would take too long to plan, its widest operations become single calls.
Partition partitioned(const Graph& graph);
/// Returns the partition in which nothing streams, for the given reason.
Partition call_by_call(const Graph& graph, const char* reason);

}  // namespace xp::detail::program
