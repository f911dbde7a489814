#pragma once

#include "md/structures/system.hpp"

namespace lj {

using xp::detail::md::System;
using xp::detail::md::Vec3;

/// The defaults are those of LAMMPS's Lennard-Jones benchmark.
struct FccLattice {
  int cells_per_edge = 20;
  double density = 0.8442;
};

System make_lattice(const FccLattice& lattice);

}  // namespace lj
