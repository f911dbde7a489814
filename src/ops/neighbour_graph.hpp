#pragma once

// What the two builders of a NeighbourGraph share: the one from lists, and the one that searches.

#include <memory>

#include "core/call.hpp"
#include "kernels/shared/neighbour_lists.hpp"
#include "xp/detail/neighbour_ops.hpp"

namespace xp::detail {

/// Throws a ValueError if an argument has more things than an int32 can count.
void require_int32_count(const Call& call, const char* argument, const char* things, int64_t count);

/// Makes the graph of edges that a kernel has written, and puts their vectors on the tape of `x`
/// and of the shifts. Of the options, it reads `cutoff`, `canonical` and `deterministic`.
std::shared_ptr<const GraphState> graph_of_edges(const Call& call, const Array& x,
                                                 const kernels::Selection& selection,
                                                 const kernels::Edges& edges,
                                                 const NeighbourOptions& options);

}  // namespace xp::detail
