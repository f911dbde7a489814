#pragma once

// This header turns neighbour lists into edges in two passes. The first records which entries it
// keeps, so that the second cannot disagree with it about a distance that rounds at the cutoff.

#include <optional>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// This describes the neighbours of the atoms at `x` in any of the forms that a caller may give:
/// padded rows, counted rows, pointers to rows, or pairs. Shapes are checked, but entries are not.
struct NeighbourLists {
  Array x;
  /// The entries are (rows, slots), or have rank 1 for pairs and for row pointers.
  Array entries;
  bool row_pointers = false;
  bool padded = false;
  /// These are the atoms that have a list. If it is null, list a belongs to atom a.
  const Array* ilist = nullptr;
  const Array* counts = nullptr;
  /// Pairs have CRS offsets by centre. Unless they came sorted, `pair_order` gives the pair at each
  /// place.
  const Array* pair_starts = nullptr;
  const Array* pair_order = nullptr;
  const Array* shifts = nullptr;
  int64_t lists = 0;
  /// No list may be longer than this. For pairs it is their total number.
  int64_t slots = 0;
  /// An entry's bits outside this mask are not part of the neighbour's number.
  int64_t mask = -1;
  std::optional<double> cutoff = std::nullopt;
  /// Each atom's edges are to be sorted as EdgeKey defines.
  bool canonical = false;
};

/// A fault names the first entry that is wrong. Only a bad neighbour has an `origin`.
struct ListFault {
  enum Kind : std::uint8_t { centre, repeated_centre, count, neighbour } kind;
  int64_t list;
  int64_t origin;
};

/// This is the result of the first pass. `offsets` delimits each atom's edges. `kept` holds, at the
/// start of each list's share, the origins of the entries kept: an origin is an entry's slot in its
/// row, or the number of its pair.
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

/// Checks the lists and selects the entries within the cutoff. It fences once.
Selection select_neighbours(const Executor& exec, const NeighbourLists& given);
/// Fills `edges` from a selection that has no fault. A canonical order also sorts `selection.kept`.
void write_edges(const Executor& exec, const NeighbourLists& given, const Selection& selection,
                 const Edges& edges);

}  // namespace xp::detail::kernels
