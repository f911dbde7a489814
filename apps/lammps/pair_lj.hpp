#pragma once

#include <force.h>

#include <map>
#include <utility>

#include "lennard_jones.hpp"
#include "pair_xp.hpp"

namespace xp_lammps {

/// pair_style lj/xp CUTOFF
/// pair_coeff I J EPSILON SIGMA [CUTOFF]
class PairLJ : public PairXP {
 public:
  explicit PairLJ(LAMMPS_NS::LAMMPS* lammps) : PairXP(lammps, "lj/xp") {
    centroidstressflag = LAMMPS_NS::CENTROID_SAME;
  }

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;

 protected:
  double prepare_pair(int i, int j) override;
  Evaluation evaluate(const Surroundings& atoms) override { return potential_(atoms); }

 private:
  struct Coefficients {
    double epsilon;
    double sigma;
    double cutoff;
  };

  double non_negative(const char* meaning, const char* word);

  double cutoff_ = 0;
  std::map<std::pair<int, int>, Coefficients> given_;
  LennardJones potential_;
};

}  // namespace xp_lammps
