#pragma once

// The maths of se_e2_a and DPA-1, for a few atoms of one type at a time.

#include "model.hpp"

namespace deepmd {

/// The first slots of one group, for each atom. Neighbours come first, and padding after them.
struct Slots {
  int centre_type;
  int group;
  /// (atoms, slots, 3): x_j - x_i, and 0 on padding.
  Array vectors;
  /// (atoms, slots)
  Array filled;
  /// (atoms, slots): the neighbours' types, which only DPA-1 reads.
  Array types;
};

/// R, (atoms, slots, 4), and G, (atoms, slots, width).
struct Embedded {
  Array matrix;
  Array g;
};

Array apply_network(const Network& network, Array x);
Embedded embed(const Model& model, const Slots& slots);
/// From the sum of R^T G over every slot, which is (atoms, 4, width).
Array atom_energies(const Model& model, int centre_type, const Array& total);

}  // namespace deepmd
