#pragma once

#include <cstdint>
#include <vector>

#include "pair_limit.hpp"
#include "system.hpp"

namespace lj {

/// A full list, sorted by i: each pair appears once from either end. Edge e runs from
/// `positions[i[e]]` to `positions[j[e]] + shifts[e]`; i equals j for an atom's own images.
struct NeighbourList {
  std::vector<std::int32_t> i;
  std::vector<std::int32_t> j;
  std::vector<Vec3> shifts;
};

/// Throws unless the cutoff is finite and positive.
void check_cutoff(double cutoff);

/// All pairs closer than `cutoff`. Throws if two atoms coincide or the list would be too long.
NeighbourList find_neighbours(const System& system, double cutoff,
                              const PairLimit& limit = machine_pair_limit());

}  // namespace lj
