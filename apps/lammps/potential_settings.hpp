#pragma once

// The words of `pair_style xp`. Where DeePMD-kit's style has the same feature, they are its words.

#include <lammps.h>

#include <optional>
#include <string>
#include <vector>
#include <xp/potential.hpp>

namespace xp_lammps {

/// Says where frame or atom parameters come from.
struct ParameterSetting {
  enum class From : std::uint8_t { nowhere, numbers, compute, fix };

  From from = From::nowhere;
  std::vector<double> numbers = {};
  std::string id = {};
  /// A fix's vector is read from this entry on, counted from 1. With 0, its scalar is read.
  int first_entry = 0;
};

struct DeviationSetting {
  int every = 100;
  std::string path = "model_devi.out";
  bool lists_atoms = false;
  /// If one is set, a deviation is divided by the size of the mean plus this.
  std::optional<double> force_floor;
  std::optional<double> virial_floor;
};

struct PotentialSettings {
  /// The first one moves the atoms.
  std::vector<std::string> models;
  xp::PotentialFileOptions file;
  std::optional<xp::TableOptions> tables;
  ParameterSetting frame_parameters;
  ParameterSetting atom_parameters;
  DeviationSetting deviation;
};

/// Stops LAMMPS at a mistake.
PotentialSettings parse_potential_settings(LAMMPS_NS::LAMMPS* lammps, const std::string& style,
                                           const std::vector<std::string>& words);

}  // namespace xp_lammps
