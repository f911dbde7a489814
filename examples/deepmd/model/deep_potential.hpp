#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "descriptor.hpp"

namespace deepmd {

struct Atoms {
  /// Built with the model's cutoff and `.canonical`, so that each atom's nearest come first.
  const xp::NeighbourGraph& graph;
  /// (atoms): places in the model's type_map.
  Array types;
  /// The first `owned` atoms have an energy; the rest are ghosts.
  std::int64_t owned;
  /// DeePMD-kit gives DPA-1's padding the type of the system's first atom.
  int padding_type;
};

/// In the default memory space.
struct Prediction {
  /// (atoms)
  Array energies;
  /// (edges, 3): dE/dd, for xp::add_forces and xp::virial.
  Array gradients;
  /// Whether an atom had more neighbours than `sel`, so that its farthest were left out.
  bool overflowed = false;
};

inline constexpr const char* overflow_warning =
    "an atom has more neighbours than the model's sel, so its farthest are left out, as in "
    "DeePMD-kit, and the energy is not smooth";

/// Works through the atoms in chunks, so that memory does not grow with the system.
class DeepPotential {
 public:
  explicit DeepPotential(Model model) : model_(std::move(model)) {}

  const Model& model() const { return model_; }
  /// `progress` hears how many atoms each chunk had.
  Prediction operator()(const Atoms& atoms, const std::function<void(std::int64_t)>& progress = {});

 private:
  class Run;
  const Array& padding_sums(int centre_type, int group, int padding_type);

  Model model_;
  std::map<std::tuple<int, int, int>, Array> padding_sums_;
};

}  // namespace deepmd
