#pragma once

// This header finds the pairs of atoms within a cutoff. The atoms are sorted by the bin that they
// lie in, and a bin is found by bisection, so empty space takes no memory and no time. One pass
// counts each atom's edges, and a second writes them.

#include <optional>

#include "kernels/shared/neighbour_lists.hpp"

namespace xp::detail::kernels {

/// A SearchGrid cuts a cell into bins. An axis that is not periodic has a lattice vector of zero,
/// and so many bins that no atom comes near its ends.
struct SearchGrid {
  /// The rows of `lattice` are the translations. The dot product of a position with a row of
  /// `reciprocal` is its coordinate along that axis, in cells.
  double lattice[3][3];
  double reciprocal[3][3];
  int64_t bins[3];
  /// An atom's neighbours lie at most this many bins away along each axis.
  int reach[3];
  double cutoff;
  /// No coordinate may be larger. Up to here, rounding cannot put a neighbour out of reach.
  double farthest;
};

struct FoundEdges {
  /// These delimit each atom's edges, which are only valid if the search has no fault.
  Array offsets;
  /// It has shifts if the grid has a periodic axis.
  Edges edges;
  /// This is the last atom that has an edge, or -1.
  int64_t highest_atom = -1;
  /// The first atom with a coordinate that is NaN, or past the grid's limit, is a fault.
  std::optional<int64_t> lost_atom = std::nullopt;
  /// So are too many edges, at which the search stops early.
  bool is_over_limit = false;
};

/// Finds every edge that is shorter than the grid's cutoff, in double precision. An atom's edges
/// have the same order on every back end. It fences once.
FoundEdges search_neighbours(const Executor& exec, const Array& x, const SearchGrid& grid,
                             int64_t most_edges);

}  // namespace xp::detail::kernels
