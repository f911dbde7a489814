#pragma once

#include <pointers.h>

#include <optional>
#include <string>
#include <xp/array.hpp>

#include "potential_settings.hpp"

namespace LAMMPS_NS {  // NOLINT(readability-identifier-naming)
class Compute;
class Fix;
}  // namespace LAMMPS_NS

namespace xp_lammps {

/// Gives a potential its frame or atom parameters on each step, from numbers, a compute or a fix.
/// They are passed on as they are, with no conversion of units.
class ParameterSource : protected LAMMPS_NS::Pointers {
 public:
  enum class Kind : std::uint8_t { frame, atom };

  /// Stops LAMMPS unless the setting suits the potential.
  ParameterSource(LAMMPS_NS::LAMMPS* lammps, std::string style, Kind kind, ParameterSetting setting,
                  const xp::Potential& potential);

  bool reads_lammps() const { return !setting_.id.empty(); }
  /// Looks up the compute or the fix, which may have been made anew, before each run.
  void find();
  /// Returns (count) or (owned atoms, count) numbers on the host, or nothing if none are to be
  /// given. Every rank must call it.
  std::optional<xp::Array> values() const;

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void require_fitting_compute() const;
  void append_computed(std::vector<double>& numbers) const;

  std::string style_;
  Kind kind_;
  ParameterSetting setting_;
  int count_;
  LAMMPS_NS::Compute* compute_ = nullptr;
  LAMMPS_NS::Fix* fix_ = nullptr;
};

}  // namespace xp_lammps
