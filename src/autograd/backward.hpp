#pragma once

#include "autograd/graph.hpp"

namespace xp::detail {

/// Takes `seed`, the gradient of `root`, back to the leaves. Their gradients change only if the
/// whole pass succeeds.
void run_backward(const Edge& root, const Array& seed, bool retain_graph);

}  // namespace xp::detail
