#pragma once

// Neighbour graphs on erased operands.

#include <cstdint>
#include <memory>
#include <optional>

#include "xp/detail/ops.hpp"

namespace xp::detail {

struct NeighbourInput {
  enum class Form : std::uint8_t { padded, counted, row_pointers, pairs };
  Form form;
  Array x;
  /// The lists; the address of each atom's list, as uint64; or the pairs' `j`.
  Array neighbours;
  /// `ilist`, or the pairs' `i`.
  std::optional<Array> centres = std::nullopt;
  std::optional<Array> counts = std::nullopt;
};

struct GraphState {
  std::int64_t atoms = 0;
  Array offsets;
  Array vectors;
  std::optional<Array> shifts;
  std::optional<Array> origins;
  std::shared_ptr<const PlanState> centres;
  std::shared_ptr<const PlanState> neighbours;
  /// These say how it was built, so that a potential can refuse a graph that does not suit it.
  std::optional<double> cutoff;
  bool is_canonical = false;
};

std::shared_ptr<const GraphState> make_neighbour_graph(const NeighbourInput& input,
                                                       const NeighbourOptions& options);
std::shared_ptr<const GraphState> search_neighbour_graph(const Array& x, double cutoff,
                                                         const NeighbourSearchOptions& options);
/// A null graph is the empty one.
const GraphState& graph_or_empty(const GraphState* graph);

[[noreturn]] void throw_no_origins();

Array edge_vectors(const GraphState& graph, const Array& x, Destination destination);
void add_forces(const Array& forces, const GraphState& graph, const Array& gradients);
Array virial(const GraphState& graph, const Array& gradients, Destination destination);
Array atom_virial(const GraphState& graph, const Array& gradients, Destination destination);

}  // namespace xp::detail
