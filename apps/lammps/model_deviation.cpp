#include "model_deviation.hpp"

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <update.h>
#include <utils.h>

#include <algorithm>
#include <iomanip>
#include <limits>
#include <numeric>
#include <utility>

#include "transfers.hpp"

namespace xp_lammps {
namespace {

// For (things, models, components), this gives each thing's root-mean-square distance from the
// models' mean.
xp::Array spread_of(const xp::Array& values, const std::optional<double>& floor) {
  xp::Array spread = xp::sqrt(xp::sum(xp::var(values, {.axis = 1}), {.axis = 1}));
  if (!floor) return spread;
  return spread / (xp::linalg::vector_norm(xp::mean(values, {.axis = 1}), {.axis = 1}) + *floor);
}

double* numbers_of(const xp::Array& dense) { return static_cast<double*>(dense.data()); }

}  // namespace

ModelDeviation::ModelDeviation(LAMMPS_NS::LAMMPS* lammps, std::string style,
                               DeviationSetting setting)
    : Pointers(lammps), style_(std::move(style)), setting_(std::move(setting)) {
  if (comm->me != 0) return;
  file_.open(setting_.path, update->ntimestep > 0 ? std::ios::app | std::ios::ate : std::ios::out);
  if (file_.tellp() <= 0) {
    file_ << '#' << std::setw(11) << "step";
    for (const char* name :
         {"max_devi_v", "min_devi_v", "avg_devi_v", "max_devi_f", "min_devi_f", "avg_devi_f"})
      file_ << std::setw(19) << name;
    if (setting_.lists_atoms) file_ << std::setw(19) << "atm_devi_f(N)";
    file_ << '\n';
  }
  file_ << std::scientific;
  require_written();
}

void ModelDeviation::require_written() {
  if (file_.flush()) return;
  error->one(FLERR, "Pair style {}: cannot write {}: {}", style_, setting_.path,
             LAMMPS_NS::utils::getsyserror());
}

bool ModelDeviation::is_due() const { return update->ntimestep % setting_.every == 0; }

// The result is empty except on the first rank.
std::vector<double> ModelDeviation::gathered_by_id(const xp::Array& of_owned) const {
  std::vector<int> counts(comm->nprocs);
  std::vector<int> starts(comm->nprocs + 1);
  MPI_Gather(&atom->nlocal, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, world);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  std::vector<LAMMPS_NS::tagint> ids(starts.back());
  std::vector<double> values(ids.size());
  MPI_Gatherv(atom->tag, atom->nlocal, MPI_LMP_TAGINT, ids.data(), counts.data(), starts.data(),
              MPI_LMP_TAGINT, 0, world);
  MPI_Gatherv(numbers_of(of_owned), atom->nlocal, MPI_DOUBLE, values.data(), counts.data(),
              starts.data(), MPI_DOUBLE, 0, world);

  std::vector<std::pair<LAMMPS_NS::tagint, double>> pairs(ids.size());
  for (std::size_t k = 0; k < ids.size(); ++k) pairs[k] = {ids[k], values[k]};
  std::ranges::sort(pairs, {}, &decltype(pairs)::value_type::first);
  std::ranges::transform(pairs, values.begin(), &decltype(pairs)::value_type::second);
  return values;
}

void ModelDeviation::write(const xp::Array& forces, const xp::Array& virials,
                           const xp::Array& listed) {
  const xp::Scope on_host{Kokkos::DefaultHostExecutionSpace()};
  const xp::Array of_atoms = spread_of(forces, setting_.force_floor);
  const xp::Array own = xp::take(of_atoms, listed, 0);
  constexpr double none = -std::numeric_limits<double>::infinity();
  // These are the largest deviation, and minus the least.
  double extremes[] = {none, none};
  if (own.size() > 0) {
    extremes[0] = xp::max(own).item<double>();
    extremes[1] = -xp::min(own).item<double>();
  }
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_DOUBLE, MPI_MAX, world);
  double sums[] = {xp::sum(own).item<double>(), static_cast<double>(own.size())};
  MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, world);
  const xp::Array each_virial = virials / sums[1];
  MPI_Allreduce(MPI_IN_PLACE, numbers_of(each_virial), static_cast<int>(each_virial.size()),
                MPI_DOUBLE, MPI_SUM, world);
  const std::vector<double> by_id =
      setting_.lists_atoms ? gathered_by_id(of_atoms) : std::vector<double>();
  if (comm->me != 0) return;

  const xp::Array of_virial = spread_of(
      xp::matrix_transpose(each_virial)(xp::ellipsis, xp::newaxis), setting_.virial_floor);
  std::vector<double> line{xp::max(of_virial).item<double>(),
                           xp::min(of_virial).item<double>(),
                           xp::sqrt(xp::mean(xp::square(of_virial))).item<double>(),
                           extremes[0],
                           -extremes[1],
                           sums[0] / sums[1]};
  line.insert(line.end(), by_id.begin(), by_id.end());
  file_ << std::setw(12) << update->ntimestep;
  for (const double number : line) file_ << ' ' << std::setw(18) << number;
  file_ << '\n';
  require_written();
}

}  // namespace xp_lammps
