#include "potential_settings.hpp"

#include <error.h>
#include <utils.h>

#include <algorithm>
#include <cmath>
#include <string_view>

namespace xp_lammps {
namespace {

// The last four are DeePMD-kit's, and are listed so that they are refused by name.
constexpr std::string_view keywords[] = {"float32",
                                         "backend",
                                         "tables",
                                         "table_tolerance",
                                         "table_shortest",
                                         "out_freq",
                                         "out_file",
                                         "atomic",
                                         "relative",
                                         "relative_v",
                                         "fparam",
                                         "fparam_from_compute",
                                         "fparam_from_fix",
                                         "aparam",
                                         "aparam_from_compute",
                                         "ttm",
                                         "charge_spin",
                                         "virtual_len",
                                         "spin_norm"};

class SettingsParser {
 public:
  SettingsParser(LAMMPS_NS::LAMMPS* lammps, const std::string& style,
                 const std::vector<std::string>& words)
      : lammps_(lammps), style_(style), words_(words) {}

  PotentialSettings parse() {
    if (words_.empty()) fail("there is no model");
    do {
      settings_.models.push_back(words_[next_++]);
    } while (has_value());
    while (next_ < words_.size()) read_keyword(keyword_ = words_[next_++]);
    return settings_;
  }

 private:
  using From = ParameterSetting::From;

  [[noreturn]] void fail(const std::string& cause) const {
    lammps_->error->all(
        FLERR,
        "Expected: pair_style {} MODEL... [float32] [backend pt|pt_expt|tf] [KEYWORD...], but {}",
        style_, cause);
  }

  bool has_value() const {
    return next_ < words_.size() && std::ranges::count(keywords, words_[next_]) == 0;
  }
  const std::string& word() {
    if (!has_value()) fail(keyword_ + " has no value");
    return words_[next_++];
  }
  double number() {
    const double value = LAMMPS_NS::utils::numeric(FLERR, word(), false, lammps_);
    if (!std::isfinite(value)) fail(keyword_ + " is not finite");
    return value;
  }
  double size() {
    const double value = number();
    if (value < 0) fail(keyword_ + " is negative");
    return value;
  }
  int count(int least) {
    const int value = LAMMPS_NS::utils::inumeric(FLERR, word(), false, lammps_);
    if (value < least) fail(keyword_ + " has a number below " + std::to_string(least));
    return value;
  }
  xp::TableOptions& tables() {
    return settings_.tables ? *settings_.tables : settings_.tables.emplace();
  }

  void read_keyword(const std::string& keyword) {
    DeviationSetting& deviation = settings_.deviation;
    if (std::ranges::count(keywords, keyword) == 0) {
      fail("'" + keyword + "' is no keyword");
    } else if (keyword == "float32") {
      settings_.file.dtype = xp::float32;
    } else if (keyword == "backend") {
      settings_.file.backend = word();
    } else if (keyword == "tables") {
      tables();
    } else if (keyword == "table_tolerance") {
      tables().tolerance = number();
    } else if (keyword == "table_shortest") {
      tables().shortest = number();
    } else if (keyword == "out_freq") {
      deviation.every = count(0);
    } else if (keyword == "out_file") {
      deviation.path = word();
    } else if (keyword == "atomic") {
      deviation.lists_atoms = true;
    } else if (keyword == "relative") {
      deviation.force_floor = size();
    } else if (keyword == "relative_v") {
      deviation.virial_floor = size();
    } else if (keyword.starts_with("fparam")) {
      read_parameters(settings_.frame_parameters);
    } else if (keyword.starts_with("aparam")) {
      read_parameters(settings_.atom_parameters);
    } else {
      fail(keyword + " is not implemented");
    }
  }

  void read_parameters(ParameterSetting& setting) {
    if (setting.from != From::nowhere) fail(keyword_ + " gives parameters that are given already");
    if (keyword_.ends_with("_compute")) {
      setting = {.from = From::compute, .id = word()};
    } else if (keyword_.ends_with("_fix")) {
      setting = {.from = From::fix, .id = word()};
      if (has_value()) setting.first_entry = count(1);
    } else {
      setting = {From::numbers, {number()}};
      while (has_value()) setting.numbers.push_back(number());
    }
  }

  LAMMPS_NS::LAMMPS* lammps_;
  const std::string& style_;
  const std::vector<std::string>& words_;
  std::size_t next_ = 0;
  std::string keyword_;
  PotentialSettings settings_;
};

}  // namespace

PotentialSettings parse_potential_settings(LAMMPS_NS::LAMMPS* lammps, const std::string& style,
                                           const std::vector<std::string>& words) {
  return SettingsParser(lammps, style, words).parse();
}

}  // namespace xp_lammps
