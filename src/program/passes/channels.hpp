#pragma once

// Some work on atoms does the same to each of many channels, through values that are far wider than
// its inputs and results, as MACE's products of three features do. With an atom in each lane, its
// code would repeat for every channel and its rows would leave the cache. This pass gives each pair
// of an atom and a channel a position of its own instead.

#include "program/graph.hpp"

namespace xp::detail::program {

/// The graph must be simplified. The result is only for running.
Graph with_channels_in_lanes(Graph graph);

}  // namespace xp::detail::program
