#pragma once

#include <vector>

#include "potential.hpp"

namespace xp_lammps {

class LennardJones {
 public:
  explicit LennardJones(int types = 0);

  /// For both orders of two types. `shifted` makes the energy 0 at the cutoff.
  void set_pair(int first, int second, double epsilon, double sigma, double cutoff, bool shifted);

  Evaluation operator()(const Surroundings& atoms);

 private:
  template <class Real, class Exec>
  Evaluation evaluate(const Surroundings& atoms);

  int types_;
  std::vector<double> coefficients_;
  /// The same where the atoms are, as (types, types, coefficients).
  std::optional<xp::Array> table_;
};

}  // namespace xp_lammps
