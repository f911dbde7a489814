#pragma once

#include <pair.h>

#include <cstdint>
#include <string>

#include "ghost_rows.hpp"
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

  int pack_forward_comm(int count, int* atoms, double* buffer, int, int*) override;
  void unpack_forward_comm(int count, int first, double* buffer) override;
  int pack_reverse_comm(int count, int first, double* buffer) override;
  void unpack_reverse_comm(int count, int* atoms, double* buffer) override;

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
    /// These are the atoms of `ilist`. Under pair_style hybrid they are not all of the owned ones.
    xp::Array listed = {};
  };
  virtual Step begin_step(const xp::NeighbourOptions& options);
  /// Makes sure that Kokkos runs.
  virtual void require_kokkos();
  /// Makes sure that the host's arrays of atoms are current, for those of LAMMPS's data masks.
  virtual void update_host(std::uint64_t /*masks*/) {}
  /// Returns the positions in the graph's unit of length.
  xp::Array in_graph_units(const xp::Array& positions) const;

  /// These change dense (atoms, width) floats in place, through LAMMPS's communication, and every
  /// rank must call them. The first copies each owner's row to its ghosts, and the second adds the
  /// ghosts' rows to their owners'. `comm_forward` and `comm_reverse` must be at least the width.
  void forward_to_ghosts(const xp::Array& rows);
  void reverse_from_ghosts(const xp::Array& rows);
  GhostRows exchanged_;

  const std::string style_;
  /// A style may ask for `.canonical`, say; the cutoff and the mask are set for it.
  xp::NeighbourOptions graph_options_;
  /// The graph's vectors are in this many of LAMMPS's units of length, and so the gradients are by
  /// such lengths. The cutoffs stay in LAMMPS's own.
  double length_unit_ = 1;

 private:
  void tally_totals(const Step& step, const Evaluation& result);
  void tally_atom_virials(const xp::NeighbourGraph& graph, const xp::Array& gradients);

  /// Under pair_style hybrid, LAMMPS does not set `cutforce`.
  double longest_cutoff_ = 0;
};

}  // namespace xp_lammps
