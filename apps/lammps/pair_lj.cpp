#include "pair_lj.hpp"

#include <atom.h>
#include <error.h>
#include <utils.h>

#include <algorithm>

namespace xp_lammps {

namespace utils = LAMMPS_NS::utils;

double PairLJ::non_negative(const char* meaning, const char* word) {
  const double value = utils::numeric(FLERR, word, false, lmp);
  if (value < 0) error->all(FLERR, "Pair style {}: the {} {} is negative", style_, meaning, word);
  return value;
}

void PairLJ::settings(int count, char** words) {
  if (count != 1) error->all(FLERR, "Expected: pair_style {} CUTOFF", style_);
  cutoff_ = non_negative("cutoff", words[0]);
  for (auto& [types, coefficients] : given_) coefficients.cutoff = cutoff_;
}

void PairLJ::coeff(int count, char** words) {
  if (count != 4 && count != 5)
    error->all(FLERR, "Expected, for pair style {}: pair_coeff I J EPSILON SIGMA [CUTOFF]", style_);
  allocate_tables();
  int low[2];
  int high[2];
  for (int k = 0; k < 2; ++k)
    utils::bounds(FLERR, words[k], 1, atom->ntypes, low[k], high[k], error);
  const Coefficients coefficients{utils::numeric(FLERR, words[2], false, lmp),
                                  non_negative("sigma", words[3]),
                                  count == 5 ? non_negative("cutoff", words[4]) : cutoff_};
  if (low[0] > high[1]) error->all(FLERR, "Pair style {}: pair_coeff names no I <= J", style_);
  for (int i = low[0]; i <= high[0]; ++i) {
    for (int j = std::max(i, low[1]); j <= high[1]; ++j) {
      given_[{i, j}] = coefficients;
      setflag[i][j] = 1;
    }
  }
}

void PairLJ::init_style() {
  PairXP::init_style();
  potential_ = LennardJones(atom->ntypes);
}

double PairLJ::prepare_pair(int i, int j) {
  Coefficients pair{};
  if (setflag[i][j]) {
    pair = given_[{i, j}];
  } else {
    const Coefficients& a = given_[{i, i}];
    const Coefficients& b = given_[{j, j}];
    pair = {mix_energy(a.epsilon, b.epsilon, a.sigma, b.sigma), mix_distance(a.sigma, b.sigma),
            mix_distance(a.cutoff, b.cutoff)};
  }
  potential_.set_pair(i, j, pair.epsilon, pair.sigma, pair.cutoff, offset_flag != 0);
  return pair.cutoff;
}

}  // namespace xp_lammps
