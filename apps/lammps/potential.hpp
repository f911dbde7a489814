#pragma once

// All that a potential knows of the MD code.

#include <optional>
#include <xp/xp.hpp>

namespace xp_lammps {

struct Surroundings {
  /// Every edge within the cutoff from an owned atom, with a row for each owned and ghost atom.
  const xp::NeighbourGraph& graph;
  /// (atoms) int32, starting at 1.
  xp::Array types;
  bool wants_energy;
  /// The owned atoms that the style acts on, as int32. Under pair_style hybrid they may be few.
  xp::Array listed = {};
};

struct Evaluation {
  /// (edges, 3): the derivative of the energy by each edge vector.
  xp::Array gradients;
  /// (atoms), if wanted.
  std::optional<xp::Array> energies;
};

}  // namespace xp_lammps
