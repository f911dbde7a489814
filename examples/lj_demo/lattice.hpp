#pragma once

#include "system.hpp"

namespace lj {

/// The defaults are those of LAMMPS's Lennard-Jones benchmark.
struct FccLattice {
  int cells_per_edge = 20;
  double density = 0.8442;
};

System make_lattice(const FccLattice& lattice);

}  // namespace lj
