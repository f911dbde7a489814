#pragma once

#include <pair.h>

#include <string>

#include "potential.hpp"

namespace xp_lammps {

/// The glue between LAMMPS and a potential. A pair style derives from it, parses its settings and
/// coefficients, and implements the two pure functions. This class works on LAMMPS's host arrays;
/// OnKokkos turns any such style into its /kk form.
class PairXP : public LAMMPS_NS::Pair {
 public:
  PairXP(LAMMPS_NS::LAMMPS* lammps, std::string style);
  ~PairXP() override;

  void init_style() override;
  double init_one(int i, int j) final;
  void setup() override;
  void compute(int eflag, int vflag) override;

 protected:
  /// Called before a run for each pair of types with i <= j. Returns their cutoff.
  virtual double prepare_pair(int i, int j) = 0;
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
  /// A style may ask for `.canonical`, say; the cutoff and the mask are set for it.
  xp::NeighbourOptions graph_options_;

 private:
  void tally_energy(const xp::Array& energies);
  void tally_virial(const xp::NeighbourGraph& graph, const xp::Array& gradients);

  /// Under pair_style hybrid, LAMMPS does not set `cutforce`.
  double longest_cutoff_ = 0;
};

}  // namespace xp_lammps
