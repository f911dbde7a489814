#pragma once

// Two regions may round one value differently, since each fuses its own products and sums. That is
// harmless, except where a number is compared with a copy of itself that an earlier region made, as
// the gradient of a maximum does to find the winners.

#include <vector>

#include "program/graph.hpp"

namespace xp::detail::program {

/// Returns, for each value, whether it is computed and some comparison may read its numbers from a
/// copy in memory.
std::vector<bool> compared_through_memory(const Graph& graph, FunctionRef<bool(ValueId)> is_stored);

}  // namespace xp::detail::program
