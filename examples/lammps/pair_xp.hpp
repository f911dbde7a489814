#pragma once

#include <pair.h>

#include <string>

#include "potential.hpp"

namespace xp_lammps {

/// The glue between LAMMPS and a potential. A pair style derives from it, parses its settings and
/// coefficients, and implements evaluate(). This class works on LAMMPS's host arrays; OnKokkos
/// turns any such style into its /kk form.
class PairXP : public LAMMPS_NS::Pair {
 public:
  PairXP(LAMMPS_NS::LAMMPS* lammps, std::string style);
  ~PairXP() override;

  void init_style() override;
  void setup() override;
  void compute(int eflag, int vflag) override;

 protected:
  virtual Evaluation evaluate(const Surroundings& atoms) = 0;

  /// Makes Pair's own tables, for coeff() to call.
  void allocate_tables();

  /// Owned and ghost atoms, in LAMMPS's own memory.
  struct Step {
    xp::NeighbourGraph graph;
    xp::Array types;
    xp::Array forces;
  };
  virtual Step begin_step(const xp::NeighbourOptions& options);
  /// Makes sure that Kokkos runs.
  virtual void require_kokkos();

  const std::string style_;

 private:
  void tally_energy(const xp::Array& energies);
  void tally_virial(const xp::NeighbourGraph& graph, const xp::Array& gradients);
};

}  // namespace xp_lammps
