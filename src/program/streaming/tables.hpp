#pragma once

// Turns a region's operations into rows. Each value becomes a table with the shape that it has at
// one position, whose elements are rows. A view, a concatenation or a choice by constant indices
// then only rearranges a table, by the very primitive that would have rearranged the array, and
// costs nothing when the region runs.

#include <vector>

#include "program/streaming/analysis.hpp"
#include "program/streaming/rows.hpp"

namespace xp::detail::program {

/// The operations of one region, in the order of the graph. Any other operand is in memory.
struct RegionOutline {
  Extent length;
  std::vector<ValueId> members;
  /// These members are the region's results: its sinks, and the values that it stores.
  std::vector<ValueId> results;
  /// All members are element-wise on one shape, and `length` counts its elements.
  bool is_flat = false;
};

/// Takes the entries of the tables from `budget`, and throws a ValueError if that runs out. It also
/// throws if constant indices are bad.
RowGraph rows_of_region(const Graph& graph, const std::vector<Verdict>& verdicts,
                        const RegionOutline& outline, int64_t& budget);

}  // namespace xp::detail::program
