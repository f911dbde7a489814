#pragma once

#include <set>

#include "program/graph.hpp"

namespace xp::detail::program {

/// A graph that is only for running loses the places where gradients stop.
enum class Purpose : std::uint8_t { running, differentiating };

/// Returns a graph with the same results and less work. It folds constants, merges equal work,
/// drops dead work, copies and identities, and moves broadcasts after element-wise functions.
/// The caller may know that some inputs of integers are never negative.
Graph simplified(const Graph& graph, Purpose purpose, const std::set<ValueId>& never_negative = {});

}  // namespace xp::detail::program
