#pragma once

// Turns neighbour lists into edges in two passes. The first records which entries it keeps, so that
// the second cannot disagree with it about a distance that rounds at the cutoff.

#include <optional>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

struct NeighbourLists {
  Array x;
  /// (rows, slots), or rank 1 for pairs and for row pointers.
  Array entries;
  bool row_pointers = false;
  bool padded = false;
  /// The atoms that have a list. Null: atom a for each row a.
  const Array* ilist = nullptr;
  const Array* counts = nullptr;
  /// For pairs: CRS offsets by centre, and the pair at each place unless they came sorted.
  const Array* pair_starts = nullptr;
  const Array* pair_order = nullptr;
  const Array* shifts = nullptr;
  int64_t lists = 0;
  int64_t slots = 0;
  int64_t mask = -1;
  std::optional<double> cutoff = std::nullopt;
  bool canonical = false;
};

/// The first entry that is wrong.
struct ListFault {
  enum Kind : std::uint8_t { centre, repeated_centre, count, neighbour } kind;
  int64_t list;
  int64_t origin;
};

struct Selection {
  Array offsets;
  Array kept;
  int64_t edges = 0;
  int64_t highest_centre = -1;
  int64_t highest_neighbour = -1;
  std::optional<ListFault> fault = std::nullopt;
};

struct Edges {
  Array centres;
  Array neighbours;
  Array vectors;
  std::optional<Array> shifts;
  std::optional<Array> origins;
};

/// Fences once.
Selection select_neighbours(const Executor& exec, const NeighbourLists& given);
void write_edges(const Executor& exec, const NeighbourLists& given, const Selection& selection,
                 const Edges& edges);

}  // namespace xp::detail::kernels
