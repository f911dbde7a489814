#pragma once

// Takes a structure that was read from a file to the library's search, with errors that name its
// atoms as the file does.

#include <vector>

#include "md/structures/pair_limit.hpp"
#include "md/structures/system.hpp"
#include "xp/neighbour_graph.hpp"

namespace xp::detail::md {

/// Atoms that are closer than this coincide. It is not zero, because atoms on opposite faces of a
/// box coincide only up to rounding.
inline constexpr double coincident_distance = 1e-8;

/// Returns (n, 3) float64 in the default memory space, and does the reverse from any.
Array as_array(const std::vector<Vec3>& vectors);
std::vector<Vec3> as_vectors(const Array& rows);

/// Returns the cell, on the host, and the periodic axes.
NeighbourSearchOptions search_options(const System& system);

/// Returns all pairs that are closer than `cutoff`. Throws if two atoms coincide, or if there are
/// more pairs than the limit.
NeighbourGraph find_neighbours(const System& system, double cutoff, bool canonical = false,
                               const PairLimit& limit = machine_pair_limit());

}  // namespace xp::detail::md
