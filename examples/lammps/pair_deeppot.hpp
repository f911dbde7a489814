#pragma once

#include <optional>
#include <vector>

#include "deep_potential.hpp"
#include "pair_xp.hpp"

namespace xp_lammps {

/// pair_style deeppot/xp MODEL.yaml [float32] [backend pt|pt_expt|tf]
/// pair_coeff * * ELEMENT...
class PairDeepPot : public PairXP {
 public:
  explicit PairDeepPot(LAMMPS_NS::LAMMPS* lammps);

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  void compute(int eflag, int vflag) override;

 protected:
  double prepare_pair(int i, int j) override;
  Evaluation evaluate(const Surroundings& atoms) override;

 private:
  int type_of_first_atom() const;
  void warn_about_masses() const;

  std::optional<deepmd::DeepPotential> potential_;
  /// The model's type for each of LAMMPS's, from 1.
  std::vector<int> model_types_;
  int padding_type_ = 0;
  int overflowed_ = 0;
  bool has_warned_ = false;
  bool has_checked_masses_ = false;
};

}  // namespace xp_lammps
