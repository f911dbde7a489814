#include "pair_deeppot.hpp"

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <update.h>

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>

#include "elements.hpp"

namespace xp_lammps {

PairDeepPot::PairDeepPot(LAMMPS_NS::LAMMPS* lammps) : PairXP(lammps, "deeppot/xp") {
  one_coeff = 1;
  manybody_flag = 1;
  graph_options_.canonical = true;
}

void PairDeepPot::settings(int count, char** words) {
  bool single = false;
  std::string backend;
  bool is_valid = count > 0;
  for (int k = 1; k < count; ++k) {
    const std::string_view word = words[k];
    if (word == "backend" && k + 1 < count) {
      backend = words[++k];
    } else if (word == "float32") {
      single = true;
    } else {
      is_valid = false;
    }
  }
  if (!is_valid)
    error->all(FLERR, "Expected: pair_style {} MODEL.yaml [float32] [backend pt|pt_expt|tf]",
               style_);
  if (std::string_view(update->unit_style) != "metal")
    error->all(FLERR, "Pair style {} needs 'units metal': a model works in eV and Angstrom",
               style_);
  require_kokkos();
  std::string failure;
  try {
    potential_.emplace(deepmd::load_model(words[0], single ? xp::float32 : xp::float64,
                                          deepmd::backend_named(backend)));
  } catch (const std::exception& cause) {
    failure = cause.what();
  }
  // Each rank reads the file, and not all need fail alike.
  int failed = failure.empty() ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_SUM, world);
  if (failed == comm->nprocs) error->all(FLERR, "Pair style {}: {}", style_, failure);
  if (!failure.empty()) error->one(FLERR, "Pair style {}: {}", style_, failure);
  model_types_.clear();
}

void PairDeepPot::coeff(int count, char** words) {
  const int types = atom->ntypes;
  if (count != 2 + types || std::string_view(words[0]) != "*" || std::string_view(words[1]) != "*")
    error->all(
        FLERR,
        "Expected, for pair style {}: pair_coeff * * and an element for each of the {} atom types",
        style_, types);
  model_types_.assign(types + 1, 0);
  has_checked_masses_ = false;
  try {
    for (int type = 1; type <= types; ++type)
      model_types_[type] = potential_->model().type_named(words[type + 1]);
  } catch (const deepmd::ModelError& cause) {
    error->all(FLERR, "Pair style {}: {}", style_, cause.what());
  }
  allocate_tables();
  for (int i = 1; i <= types; ++i) std::fill(setflag[i] + i, setflag[i] + types + 1, 1);
}

// That of the lowest ID, so that it is the same on any number of ranks.
int PairDeepPot::type_of_first_atom() const {
  auto lowest = std::numeric_limits<LAMMPS_NS::bigint>::max();
  const int base = atom->ntypes + 1;
  for (int i = 0; i < atom->nlocal; ++i)
    lowest = std::min(lowest, LAMMPS_NS::bigint{atom->tag[i]} * base + atom->type[i]);
  MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_LMP_BIGINT, MPI_MIN, world);
  return static_cast<int>(lowest % base);
}

// A data file's types are often in another order than pair_coeff assumes, as ASE's are.
void PairDeepPot::warn_about_masses() const {
  const double* masses = atom->mass;
  // Masses that are all the same are placeholders.
  if (masses == nullptr ||
      std::count(masses + 1, masses + 1 + atom->ntypes, masses[1]) == atom->ntypes)
    return;
  const std::vector<std::string>& names = potential_->model().type_map;
  for (int type = 1; type <= atom->ntypes; ++type) {
    const std::string& name = names[model_types_[type]];
    const std::vector<std::string_view> fitting = deepmd::elements_of_mass(masses[type]);
    if (deepmd::is_element(name) && !fitting.empty() && std::ranges::count(fitting, name) == 0)
      error->warning(FLERR,
                     "Pair style {}: pair_coeff calls atom type {} {}, but it has the mass of {}",
                     style_, type, name, fitting.front());
  }
}

void PairDeepPot::init_style() {
  if (model_types_.empty())
    error->all(FLERR, "Pair style {} needs a pair_coeff after each pair_style", style_);
  PairXP::init_style();
  padding_type_ = model_types_[type_of_first_atom()];
  if (comm->me == 0 && !std::exchange(has_checked_masses_, true)) warn_about_masses();
}

double PairDeepPot::prepare_pair(int /*i*/, int /*j*/) {
  return potential_->model().search_radius();
}

Evaluation PairDeepPot::evaluate(const Surroundings& atoms) {
  const xp::Array types = xp::take(xp::asarray(model_types_),
                                   xp::asarray(Kokkos::DefaultExecutionSpace(), atoms.types), 0);
  const deepmd::Prediction found = (*potential_)({atoms.graph, types, atom->nlocal, padding_type_});
  if (found.overflowed) overflowed_ = 1;
  const bool on_host = atoms.types.space() == xp::Space::host;
  return {
      on_host ? xp::asarray(Kokkos::DefaultHostExecutionSpace(), found.gradients) : found.gradients,
      found.energies};
}

void PairDeepPot::compute(int eflag, int vflag) {
  PairXP::compute(eflag, vflag);
  if (has_warned_) return;
  MPI_Allreduce(MPI_IN_PLACE, &overflowed_, 1, MPI_INT, MPI_MAX, world);
  has_warned_ = overflowed_ != 0;
  if (has_warned_ && comm->me == 0)
    error->warning(FLERR, "Pair style {}: {}", style_, deepmd::overflow_warning);
}

}  // namespace xp_lammps
