#include "pair_potential.hpp"

#include <atom.h>
#include <atom_masks.h>
#include <comm.h>
#include <error.h>
#include <force.h>
#include <memory.h>
#include <update.h>

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>
#include <xp/detail/elements.hpp>

#include "transfers.hpp"

namespace xp_lammps {
namespace {

// This is Boltzmann's constant in LAMMPS's units `metal`. Its value in any others gives their eV.
constexpr double boltzmann_in_ev = 8.617343e-5;

}  // namespace

PairPotential::PairPotential(LAMMPS_NS::LAMMPS* lammps, std::string style)
    : PairXP(lammps, std::move(style)) {
  one_coeff = 1;
  manybody_flag = 1;
  reinitflag = 1;
  centroidstressflag = LAMMPS_NS::CENTROID_AVAIL;
}

PairPotential::~PairPotential() { memory->destroy(scales_); }

// Each rank reads the files, and not all need fail alike.
std::vector<xp::Potential> PairPotential::load_on_every_rank(const PotentialSettings& settings) {
  std::vector<xp::Potential> potentials;
  std::string failure;
  try {
    for (const std::string& path : settings.models) {
      const xp::Potential exact = xp::Potential::load(path, settings.file);
      potentials.push_back(settings.tables ? exact.tabulated(*settings.tables) : exact);
      potentials.back().exchange_width();
    }
  } catch (const std::exception& cause) {
    failure = cause.what();
  }
  int failed = failure.empty() ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_SUM, world);
  if (failed == comm->nprocs) error->all(FLERR, "Pair style {}: {}", style_, failure);
  if (!failure.empty()) error->one(FLERR, "Pair style {}: {}", style_, failure);
  return potentials;
}

void PairPotential::settings(int count, char** words) {
  const PotentialSettings given = parse_potential_settings(lmp, style_, {words, words + count});
  if (std::string_view(update->unit_style) == "lj")
    error->all(FLERR, "Pair style {} cannot use 'units lj': a model works in eV and Angstrom",
               style_);
  length_unit_ = force->angstrom;
  energy_unit_ = force->boltz / boltzmann_in_ev;
  require_kokkos();

  models_.clear();
  elements_.clear();
  deviation_.reset();
  comm_forward = 0;
  graph_options_.canonical = false;
  for (const xp::Potential& potential : load_on_every_rank(given)) {
    using Kind = ParameterSource::Kind;
    models_.push_back({potential,
                       {lmp, style_, Kind::frame, given.frame_parameters, potential},
                       {lmp, style_, Kind::atom, given.atom_parameters, potential}});
    const double first_cutoff = models_.front().potential.cutoff();
    if (potential.cutoff() != first_cutoff)
      error->all(FLERR, "Pair style {}: the models have the cutoffs {} and {}, but must share one",
                 style_, first_cutoff, potential.cutoff());
    comm_forward = std::max(comm_forward, static_cast<int>(potential.exchange_width()));
    graph_options_.canonical |= potential.graph_options().canonical;
  }
  comm_reverse = comm_forward;
  if (models_.size() > 1 && given.deviation.every > 0) {
    deviation_.emplace(lmp, style_, given.deviation);
    comm_reverse = std::max(comm_reverse, 3 * static_cast<int>(models_.size()));
  }
  // A compute or a fix is asked on every rank, and this keeps one without atoms from leaving early.
  if (models_[0].frame_source.reads_lammps() || models_[0].atom_source.reads_lammps())
    comm_reverse = std::max(comm_reverse, 1);
}

// A bare pair_coeff gives LAMMPS's types the first model's elements, in their order.
std::vector<std::string> PairPotential::elements_in(int count, char** words) const {
  const int types = atom->ntypes;
  if ((count != 2 && count != 2 + types) || std::string_view(words[0]) != "*" ||
      std::string_view(words[1]) != "*")
    error->all(
        FLERR,
        "Expected, for pair style {}: pair_coeff * * and an element for each of the {} atom types",
        style_, types);
  std::vector<std::string> names(words + 2, words + count);
  if (names.empty()) {
    names = models_.front().potential.elements();
    if (std::ssize(names) < types)
      error->all(FLERR,
                 "Pair style {}: there are {} atom types, and the model has only {}; give "
                 "pair_coeff an element for each",
                 style_, types, names.size());
    if (std::ssize(names) > types && comm->me == 0)
      error->warning(FLERR,
                     "Pair style {}: pair_coeff names no elements, so the atom types are the first "
                     "{} of the model's {}",
                     style_, types, names.size());
    names.resize(types);
  }
  std::ranges::replace(names, std::string("NULL"), std::string());
  names.insert(names.begin(), "");
  if (std::ranges::count(names, "") > 1 && force->pair == this)
    error->all(FLERR, "Pair style {}: an atom type that is NULL needs pair_style hybrid", style_);
  return names;
}

void PairPotential::coeff(int count, char** words) {
  const int types = atom->ntypes;
  elements_ = elements_in(count, words);
  has_checked_masses_ = false;
  for (Model& model : models_) {
    model.types.assign(types + 1, 0);
    model.type_table.reset();
    const std::vector<std::string>& own = model.potential.elements();
    try {
      for (int type = 1; type <= types; ++type) {
        // The order settles a name that the model has twice.
        const bool is_in_order =
            count == 2 && type <= std::ssize(own) && own[type - 1] == elements_[type];
        if (!elements_[type].empty())
          model.types[type] = is_in_order ? type - 1 : model.potential.type_of(elements_[type]);
      }
    } catch (const xp::Error& cause) {
      error->all(FLERR, "Pair style {}: {}", style_, cause.what());
    }
  }
  allocate_tables();
  if (scales_ == nullptr) memory->create(scales_, types + 1, types + 1, "pair:scale");
  std::fill_n(scales_[0], (types + 1) * (types + 1), 1.0);
  for (int i = 1; i <= types; ++i) {
    for (int j = i; j <= types; ++j) setflag[i][j] = !elements_[i].empty() && !elements_[j].empty();
  }
}

// This is the type of the lowest ID, so that it is the same on any number of ranks.
int PairPotential::type_of_first_atom() const {
  auto lowest = std::numeric_limits<LAMMPS_NS::bigint>::max();
  const int base = atom->ntypes + 1;
  for (int i = 0; i < atom->nlocal; ++i) {
    if (!elements_[atom->type[i]].empty())
      lowest = std::min(lowest, LAMMPS_NS::bigint{atom->tag[i]} * base + atom->type[i]);
  }
  MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_LMP_BIGINT, MPI_MIN, world);
  return static_cast<int>(lowest % base);
}

// A data file's types are often in another order than pair_coeff assumes, as ASE's are.
void PairPotential::warn_about_masses() const {
  const double* masses = atom->mass;
  const std::string_view units = update->unit_style;
  // Masses that are all the same are placeholders, and other units do not have them in daltons.
  if (masses == nullptr || (units != "metal" && units != "real" && units != "electron") ||
      std::count(masses + 1, masses + 1 + atom->ntypes, masses[1]) == atom->ntypes)
    return;
  for (int type = 1; type <= atom->ntypes; ++type) {
    const std::string& name = elements_[type];
    const std::vector<std::string_view> fitting = xp::detail::md::elements_of_mass(masses[type]);
    if (xp::detail::md::is_element(name) && !fitting.empty() &&
        std::ranges::count(fitting, name) == 0)
      error->warning(FLERR,
                     "Pair style {}: pair_coeff calls atom type {} {}, but it has the mass of {}",
                     style_, type, name, fitting.front());
  }
}

void PairPotential::init_style() {
  if (elements_.empty())
    error->all(FLERR, "Pair style {} needs a pair_coeff after each pair_style", style_);
  PairXP::init_style();
  update_host(TAG_MASK | TYPE_MASK);
  first_type_ = type_of_first_atom();
  has_found_sources_ = false;
  if (comm->me == 0 && !std::exchange(has_checked_masses_, true)) warn_about_masses();
}

double PairPotential::prepare_pair(int /*i*/, int /*j*/) {
  return *models_[0].potential.graph_options().cutoff * length_unit_;
}

void* PairPotential::extract(const char* name, int& rank) {
  rank = 2;
  return std::string_view(name) == "scale" ? static_cast<void*>(scales_) : nullptr;
}

// A many-body energy has no share for a pair of types, so all pairs must have one factor.
double PairPotential::common_scale() const {
  std::optional<double> common;
  for (int i = 1; i <= atom->ntypes; ++i) {
    for (int j = i; j <= atom->ntypes; ++j) {
      if (setflag[i][j] == 0) continue;
      if (common.value_or(scales_[i][j]) != scales_[i][j])
        error->all(FLERR,
                   "Pair style {} has one scale for all of its types, so fix adapt must set it for "
                   "all of them",
                   style_);
      common = scales_[i][j];
    }
  }
  return common.value_or(1);
}

xp::EdgeGradients PairPotential::gradients_of(Model& model, const Surroundings& atoms) {
  // A plain style has its atoms on the host, but its model is worth taking to any device.
  const xp::Array types =
      kokkosable != 0 ? atoms.types : xp::asarray(Kokkos::DefaultExecutionSpace(), atoms.types);
  if (!model.type_table) model.type_table = beside(types, xp::asarray(model.types));
  const xp::EdgeGradients found = model.potential.edge_gradients(
      xp::take(*model.type_table, types, 0, {xp::Indices::unchecked}), atoms.graph,
      {.owned = atom->nlocal,
       .forward = [this](const xp::Array& rows) { forward_to_ghosts(rows); },
       .reverse = [this](const xp::Array& rows) { reverse_from_ghosts(rows); },
       .frame_parameters = frame_parameters_,
       .atom_parameters = atom_parameters_,
       .first_type = model.types[first_type_],
       .on_any_rank =
           [this](bool here) {
             int anywhere = here ? 1 : 0;
             MPI_Allreduce(MPI_IN_PLACE, &anywhere, 1, MPI_INT, MPI_MAX, world);
             return anywhere != 0;
           }});
  if (!found.warning.empty()) warning_ = found.warning;
  return {beside(atoms.types, found.energies), beside(atoms.types, found.gradients), {}};
}

Evaluation PairPotential::evaluate(const Surroundings& atoms) {
  const double factor = scale_ * energy_unit_;
  const xp::EdgeGradients found = gradients_of(models_[0], atoms);
  if (deviation_ && deviation_->is_due()) write_deviation(atoms, found.gradients);

  const xp::Array gradients = factor == 1 ? found.gradients : factor * found.gradients;
  Evaluation result{xp::astype(gradients, atoms.graph.vectors().dtype(), {.copy = false}),
                    std::nullopt};
  if (!atoms.wants_energy) return result;
  // An atom that is not listed has no edges, but would still have the energy of a lone one.
  const xp::IndexOptions unchecked{xp::Indices::unchecked};
  result.energies = xp::segment_sum(factor * xp::take(found.energies, atoms.listed, 0, unchecked),
                                    atoms.listed, atoms.graph.num_atoms(), unchecked);
  return result;
}

void PairPotential::write_deviation(const Surroundings& atoms, const xp::Array& first_gradients) {
  const xp::NeighbourGraph& graph = atoms.graph;
  const std::int64_t count = std::ssize(models_);
  const xp::Array forces =
      beside(first_gradients, xp::zeros({graph.num_atoms(), count, 3}, {.dtype = xp::float64}));
  std::vector<xp::Array> virials;
  for (std::int64_t k = 0; k < count; ++k) {
    const xp::Array gradients =
        energy_unit_ * (k == 0 ? first_gradients : gradients_of(models_[k], atoms).gradients);
    xp::add_forces(forces(xp::slice(), k), graph, in_graph_units(gradients));
    virials.push_back(xp::reshape(xp::virial(graph, gradients), {9}));
  }
  reverse_from_ghosts(xp::reshape(forces, {graph.num_atoms(), 3 * count}));
  update_host(TAG_MASK);
  const xp::Array on_host = doubles_on_host(forces(xp::slice(atom->nlocal)));
  deviation_->write(on_host, doubles_on_host(xp::stack(virials)), beside(on_host, atoms.listed));
}

void PairPotential::compute(int eflag, int vflag) {
  scale_ = common_scale();
  Model& first = models_[0];
  // The computes and fixes are ready only after init_style, and `rerun` calls no setup.
  if (!std::exchange(has_found_sources_, true)) {
    first.frame_source.find();
    first.atom_source.find();
  }
  if (first.frame_source.reads_lammps() || first.atom_source.reads_lammps()) update_host(ALL_MASK);
  frame_parameters_ = first.frame_source.values();
  atom_parameters_ = first.atom_source.values();
  PairXP::compute(eflag, vflag);
  // The ranks compare notes only on steps where they sum the energy anyway, and on the last.
  if (!has_warned_ && (eflag_global || update->ntimestep == update->laststep)) report_warning();
}

void PairPotential::report_warning() {
  int lowest_rank = warning_.empty() ? comm->nprocs : comm->me;
  MPI_Allreduce(MPI_IN_PLACE, &lowest_rank, 1, MPI_INT, MPI_MIN, world);
  has_warned_ = lowest_rank < comm->nprocs;
  if (!has_warned_) return;
  auto length = static_cast<int>(warning_.size());
  MPI_Bcast(&length, 1, MPI_INT, lowest_rank, world);
  warning_.resize(length);
  MPI_Bcast(warning_.data(), length, MPI_CHAR, lowest_rank, world);
  if (comm->me == 0) error->warning(FLERR, "Pair style {}: {}", style_, warning_);
}

}  // namespace xp_lammps
