#pragma once

#include "program/graph.hpp"

namespace xp::detail::program {

/// Returns a graph with the same results and less work. It folds constants, merges equal work,
/// drops dead work, copies and identities, and moves broadcasts after element-wise functions. The
/// result is only for running: it has lost the places where gradients stop.
Graph simplified(const Graph& graph);

}  // namespace xp::detail::program
