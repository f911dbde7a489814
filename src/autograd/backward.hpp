#pragma once

// The two backward passes. `seed` is the gradient of `root`, and `name` is the call for errors.

#include <vector>

#include "autograd/graph.hpp"

namespace xp::detail {

/// Adds to the gradient of each leaf that `root` depends on, but only if the whole pass succeeds.
void backward_to_leaves(const char* name, const Edge& root, const Array& seed, bool retain_graph);

/// Returns the gradient for the array at each of `edges`, and runs only the rules that lead to
/// them. With `create_graph` the pass is recorded, and the gradients are on the tape.
std::vector<Array> backward_to_inputs(const char* name, const Edge& root, const Array& seed,
                                      const std::vector<Edge>& edges, bool retain_graph,
                                      bool create_graph);

}  // namespace xp::detail
