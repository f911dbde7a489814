#include "parameter_source.hpp"

#include <atom.h>
#include <compute.h>
#include <error.h>
#include <fix.h>
#include <modify.h>

#include <tuple>
#include <utility>
#include <xp/xp.hpp>

namespace xp_lammps {

ParameterSource::ParameterSource(LAMMPS_NS::LAMMPS* lammps, std::string style, Kind kind,
                                 ParameterSetting setting, const xp::Potential& potential)
    : Pointers(lammps),
      style_(std::move(style)),
      kind_(kind),
      setting_(std::move(setting)),
      count_(kind == Kind::frame ? potential.frame_parameters() : potential.atom_parameters()) {
  const std::string wanted = "the model takes " + (count_ == 0 ? "none" : std::to_string(count_));
  const bool has_default = kind == Kind::frame && !potential.default_frame_parameters().empty();
  if (setting_.from == ParameterSetting::From::nowhere) {
    if (count_ > 0 && !has_default) fail("is not given, but " + wanted);
  } else if (count_ == 0) {
    fail("is given, but " + wanted);
  } else if (!reads_lammps() && std::ssize(setting_.numbers) != count_) {
    fail("has " + std::to_string(setting_.numbers.size()) + " numbers, but " + wanted);
  }
}

void ParameterSource::fail(const std::string& cause) const {
  error->all(FLERR, "Pair style {}: {} {}", style_, kind_ == Kind::frame ? "fparam" : "aparam",
             cause);
}

void ParameterSource::find() {
  if (setting_.from == ParameterSetting::From::compute) {
    compute_ = modify->get_compute_by_id(setting_.id);
    require_fitting_compute();
    // LAMMPS sets its computes up only after the first forces, and a temperature is 0 until then.
    compute_->setup();
  } else if (setting_.from == ParameterSetting::From::fix) {
    fix_ = modify->get_fix_by_id(setting_.id);
    const std::string source = "comes from the fix " + setting_.id;
    if (fix_ == nullptr) fail(source + ", which does not exist");
    if (setting_.first_entry == 0 && !fix_->scalar_flag) fail(source + ", which has no scalar");
    if (setting_.first_entry > 0 &&
        (!fix_->vector_flag || fix_->size_vector - count_ < setting_.first_entry - 1))
      fail(source + ", whose vector is missing or too short");
  }
}

void ParameterSource::require_fitting_compute() const {
  const std::string source = "comes from the compute " + setting_.id;
  if (compute_ == nullptr) fail(source + ", which does not exist");
  if (compute_->peflag || compute_->peatomflag || compute_->pressflag || compute_->pressatomflag)
    fail(source + ", which needs the forces that it is to help compute");
  const bool fits =
      kind_ == Kind::frame
          ? (count_ == 1 ? compute_->scalar_flag
                         : compute_->vector_flag && compute_->size_vector >= count_)
          : compute_->peratom_flag && (count_ == 1 ? compute_->size_peratom_cols == 0
                                                   : compute_->size_peratom_cols >= count_);
  if (!fits) {
    fail(source + ", which does not give " +
         (count_ == 1 ? "one number" : std::to_string(count_) + " numbers") +
         (kind_ == Kind::frame ? " for the system" : " for each atom"));
  }
}

// A compute is asked on every step, because its record of having run may be that of an earlier one.
void ParameterSource::append_computed(std::vector<double>& numbers) const {
  if (kind_ == Kind::frame && count_ == 1) return numbers.push_back(compute_->compute_scalar());
  if (kind_ == Kind::frame) {
    compute_->compute_vector();
    return numbers.assign(compute_->vector, compute_->vector + count_);
  }
  compute_->compute_peratom();
  for (int i = 0; i < atom->nlocal; ++i) {
    const double* row = count_ == 1 ? compute_->vector_atom + i : compute_->array_atom[i];
    numbers.insert(numbers.end(), row, row + count_);
  }
}

std::optional<xp::Array> ParameterSource::values() const {
  if (setting_.from == ParameterSetting::From::nowhere) return std::nullopt;
  std::vector<double> numbers = setting_.numbers;
  if (compute_ != nullptr) {
    // The velocities are at the half step, so the pressure must not take this for the step's value.
    auto stamps =
        std::tie(compute_->invoked_scalar, compute_->invoked_vector, compute_->invoked_peratom);
    const std::tuple<LAMMPS_NS::bigint, LAMMPS_NS::bigint, LAMMPS_NS::bigint> before = stamps;
    append_computed(numbers);
    stamps = before;
  }
  for (int k = 0; fix_ != nullptr && k < count_; ++k)
    numbers.push_back(setting_.first_entry == 0
                          ? fix_->compute_scalar()
                          : fix_->compute_vector(setting_.first_entry - 1 + k));
  xp::Array flat =
      xp::asarray(Kokkos::DefaultHostExecutionSpace(), numbers, {.dtype = xp::float64});
  if (kind_ == Kind::frame) return flat;
  const xp::Shape shape{atom->nlocal, count_};
  return reads_lammps() ? xp::reshape(flat, shape) : xp::broadcast_to(flat, shape);
}

}  // namespace xp_lammps
