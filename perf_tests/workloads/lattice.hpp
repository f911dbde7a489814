#pragma once

#include <array>
#include <vector>

#include "workloads/data.hpp"

namespace xp_perf {

/// Edges (i, j), sorted by i and then j.
struct NeighbourList {
  Index i;
  Index j;
  /// These are the three coordinates of each atom, and the sides of the periodic box.
  std::vector<double> positions = {};
  std::array<double, 3> box = {};
};

/// The full periodic list, at cutoff 2.8, of a shaken fcc lattice at the density of a
/// Lennard-Jones melt. It is kept after the first call, being small and slow to build.
const NeighbourList& neighbour_list(Size size);

}  // namespace xp_perf
