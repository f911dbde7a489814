#pragma once

#include "autograd/step.hpp"
#include "xp/detail/neighbour_ops.hpp"

namespace xp::detail {

/// The rule of a graph's edge vectors. Inputs: the positions, and each edge's shift.
Rule edge_vectors_rule(const GraphState& graph);

}  // namespace xp::detail
