#pragma once

#include <pointers.h>

#include <fstream>
#include <string>
#include <vector>
#include <xp/array.hpp>

#include "potential_settings.hpp"

namespace xp_lammps {

/// Writes how far several models disagree, in the file format of DeePMD-kit, which DP-GEN reads.
class ModelDeviation : protected LAMMPS_NS::Pointers {
 public:
  /// Opens the file on the first rank. After step 0, as in a restart, it adds to what is there.
  ModelDeviation(LAMMPS_NS::LAMMPS* lammps, std::string style, DeviationSetting setting);

  bool is_due() const;
  /// Writes a line. `forces` is (owned atoms, models, 3) and `virials` (models, 9), this rank's
  /// share, both in LAMMPS's units. Only the `listed` atoms count. Every rank must call it.
  void write(const xp::Array& forces, const xp::Array& virials, const xp::Array& listed);

 private:
  std::vector<double> gathered_by_id(const xp::Array& of_owned) const;
  void require_written();

  std::string style_;
  DeviationSetting setting_;
  std::ofstream file_;
};

}  // namespace xp_lammps
