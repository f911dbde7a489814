#pragma once

#include <optional>
#include <string>
#include <vector>
#include <xp/potential.hpp>

#include "model_deviation.hpp"
#include "pair_xp.hpp"
#include "parameter_source.hpp"

namespace xp_lammps {

/// pair_style xp MODEL... [KEYWORD...]
/// pair_coeff * * [ELEMENT...]
class PairPotential : public PairXP {
 public:
  explicit PairPotential(LAMMPS_NS::LAMMPS* lammps, std::string style = "xp");
  ~PairPotential() override;

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  void compute(int eflag, int vflag) override;
  void* extract(const char* name, int& rank) override;

 protected:
  double prepare_pair(int i, int j) override;
  Evaluation evaluate(const Surroundings& atoms) override;

 private:
  struct Model {
    xp::Potential potential;
    ParameterSource frame_source;
    ParameterSource atom_source;
    /// This has the potential's type for each of LAMMPS's, and 0 for one that is NULL.
    std::vector<int> types = {};
    /// This is the same, where the model runs.
    std::optional<xp::Array> type_table = std::nullopt;
  };

  std::vector<xp::Potential> load_on_every_rank(const PotentialSettings& settings);
  std::vector<std::string> elements_in(int count, char** words) const;
  int type_of_first_atom() const;
  void warn_about_masses() const;
  double common_scale() const;
  xp::EdgeGradients gradients_of(Model& model, const Surroundings& atoms);
  void write_deviation(const Surroundings& atoms, const xp::Array& first_gradients);
  void report_warning();

  std::vector<Model> models_;
  std::optional<ModelDeviation> deviation_;
  /// This has the element of each of LAMMPS's types, from 1. It is empty for one that is NULL.
  std::vector<std::string> elements_;
  /// This is 1 eV in LAMMPS's units.
  double energy_unit_ = 1;
  /// fix adapt writes into this table, with an entry for each pair of types.
  double** scales_ = nullptr;
  double scale_ = 1;
  int first_type_ = 1;
  std::optional<xp::Array> frame_parameters_;
  std::optional<xp::Array> atom_parameters_;
  std::string warning_;
  bool has_warned_ = false;
  bool has_checked_masses_ = false;
  bool has_found_sources_ = false;
};

/// This is the same style, under the name that it has for DeePMD models.
class PairDeepPot : public PairPotential {
 public:
  explicit PairDeepPot(LAMMPS_NS::LAMMPS* lammps) : PairPotential(lammps, "deeppot/xp") {}
};

}  // namespace xp_lammps
