#include "pair_xp.hpp"

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <force.h>
#include <memory.h>
#include <neigh_list.h>
#include <neighbor.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "transfers.hpp"

namespace xp_lammps {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;

template <class Data>
using HostRows =
    Kokkos::View<Data, Kokkos::LayoutRight, Host, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// A rank that has never held an atom has no arrays.
HostRows<double* [3]> wrap_triples(double** rows, int count) {
  return HostRows<double* [3]>(count > 0 ? rows[0] : nullptr, count);
}

HostRows<double*> wrap_buffer(double* buffer, int count, const GhostRows& rows) {
  return HostRows<double*>(buffer, count * rows.width());
}

// LAMMPS's order is xx, yy, zz, xy, xz, yz, and for nine components then yx, zx, zy.
constexpr int first_axis[] = {0, 1, 2, 0, 0, 1, 1, 2, 2};
constexpr int second_axis[] = {0, 1, 2, 1, 2, 2, 0, 0, 1};

template <class Tensor>
void add_symmetric_part(double* six, const Tensor& tensor) {
  for (int k = 0; k < 6; ++k)
    six[k] += (tensor(first_axis[k], second_axis[k]) + tensor(second_axis[k], first_axis[k])) / 2;
}

}  // namespace

PairXP::PairXP(LAMMPS_NS::LAMMPS* lammps, std::string style)
    : Pair(lammps), style_(std::move(style)) {
  // With these off, LAMMPS itself refuses the commands that need them.
  single_enable = 0;
  respa_enable = 0;
  restartinfo = 0;
  reinitflag = 0;
  centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
  no_virial_fdotr_compute = 1;
}

PairXP::~PairXP() {
  if (!allocated) return;
  memory->destroy(setflag);
  memory->destroy(cutsq);
}

void PairXP::allocate_tables() {
  if (allocated) return;
  const int size = atom->ntypes + 1;
  memory->create(setflag, size, size, "pair:setflag");
  memory->create(cutsq, size, size, "pair:cutsq");
  std::fill_n(setflag[0], size * size, 0);
  allocated = 1;
}

// LAMMPS starts Kokkos only under `-k on`.
void PairXP::require_kokkos() {
  if (Kokkos::is_initialized() || Kokkos::is_finalized()) return;
  Kokkos::initialize(
      Kokkos::InitializationSettings().set_num_threads(comm->nthreads).set_disable_warnings(true));
  static_cast<void>(std::atexit([] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  }));
}

void PairXP::init_style() {
  if (!force->newton_pair) {
    error->all(FLERR,
               "Pair style {} needs 'newton on', to return the forces on ghost atoms; with the "
               "KOKKOS package, use '-pk kokkos neigh half newton on'",
               style_);
  }
  if (tail_flag) error->all(FLERR, "Pair style {} does not support tail corrections", style_);
  require_kokkos();
  longest_cutoff_ = 0;
  neighbor->add_request(this, LAMMPS_NS::NeighConst::REQ_FULL);
}

double PairXP::init_one(int i, int j) {
  const double cutoff = prepare_pair(i, j);
  longest_cutoff_ = std::max(longest_cutoff_, cutoff);
  return cutoff;
}

void PairXP::setup() {
  if (atom->molecular == LAMMPS_NS::Atom::ATOMIC || manybody_flag) return;
  for (int bonds_apart = 1; bonds_apart <= 3; ++bonds_apart) {
    const bool stays_listed = neighbor->special_flag[bonds_apart] != 0;
    if (!stays_listed || force->special_lj[bonds_apart] == 1) continue;
    error->all(FLERR,
               "Pair style {} does not support special_bonds weights other than 1, or 0 for both "
               "lj and coul without a kspace style",
               style_);
  }
}

xp::Array PairXP::in_graph_units(const xp::Array& positions) const {
  return length_unit_ == 1 ? positions : positions / length_unit_;
}

PairXP::Step PairXP::begin_step(const xp::NeighbourOptions& options) {
  const int atoms = atom->nlocal + atom->nghost;
  const HostRows<const int*> listed(list->ilist, list->inum);
  return {xp::NeighbourGraph::from_counted(in_graph_units(wrap_triples(atom->x, atoms)), listed,
                                           HostRows<const int*>(list->numneigh, atom->nlocal),
                                           list->firstneigh, options),
          HostRows<const int*>(atom->type, atoms), wrap_triples(atom->f, atoms), listed};
}

void PairXP::compute(int eflag, int vflag) {
  if (num_tally_compute > 0)
    error->all(FLERR, "Pair style {} does not support the TALLY package's computes", style_);
  ev_init(eflag, vflag);
  // The other ranks of a style that communicates wait for this one, even if it has no atoms.
  if (list->inum == 0 && comm_forward == 0 && comm_reverse == 0) return;
  try {
    graph_options_.cutoff = longest_cutoff_ / length_unit_;
    graph_options_.mask = NEIGHMASK;
    const Step step = begin_step(graph_options_);
    const Evaluation result = evaluate({step.graph, step.types, eflag_either != 0, step.listed});
    xp::add_forces(step.forces, step.graph, in_graph_units(result.gradients));
    tally_totals(step, result);
    if (vflag_atom || cvflag_atom) tally_atom_virials(step.graph, result.gradients);
  } catch (const std::runtime_error& failure) {
    error->one(FLERR, "Pair style {}: {}", style_, failure.what());
  }
}

// The virial and the energies go to the host together, so that a device waits once.
void PairXP::tally_totals(const Step& step, const Evaluation& result) {
  std::vector<xp::Array> parts;
  if (vflag_global) parts.push_back(xp::reshape(xp::virial(step.graph, result.gradients), {9}));
  if (eflag_either) {
    if (!result.energies || result.energies->shape() != xp::Shape{step.graph.num_atoms()})
      error->one(FLERR, "Pair style {} did not return one energy for each atom", style_);
    parts.push_back(beside(result.gradients, *result.energies));
  }
  if (parts.empty()) return;
  const xp::Array on_host = doubles_on_host(xp::concat(parts));
  const auto numbers = xp::as_view<const double*, Kokkos::LayoutStride, Host>(on_host);
  const std::size_t first_energy = vflag_global ? 9 : 0;
  if (vflag_global) add_symmetric_part(virial, [&](int a, int b) { return numbers(3 * a + b); });
  for (std::size_t k = first_energy; k < numbers.extent(0); ++k) {
    if (eflag_global) eng_vdwl += numbers(k);
    if (eflag_atom) eatom[k - first_energy] += numbers(k);
  }
}

void PairXP::tally_atom_virials(const xp::NeighbourGraph& graph, const xp::Array& gradients) {
  const xp::Array on_host = doubles_on_host(xp::atom_virial(graph, gradients));
  const auto each = xp::as_view<const double***, Kokkos::LayoutStride, Host>(on_host);
  for (std::size_t i = 0; i < each.extent(0); ++i) {
    if (vflag_atom) add_symmetric_part(vatom[i], [&](int a, int b) { return each(i, a, b); });
    // LAMMPS's component ab is a length along a times a force along b, which is xp's [b, a].
    for (int k = 0; cvflag_atom && k < 9; ++k)
      cvatom[i][k] += each(i, second_axis[k], first_axis[k]);
  }
}

void PairXP::forward_to_ghosts(const xp::Array& rows) {
  exchanged_ = GhostRows(rows);
  comm->forward_comm(this);
  exchanged_ = {};
}

void PairXP::reverse_from_ghosts(const xp::Array& rows) {
  exchanged_ = GhostRows(rows);
  comm->reverse_comm(this);
  exchanged_ = {};
}

int PairXP::pack_forward_comm(int count, int* atoms, double* buffer, int /*wraps*/,
                              int* /*image*/) {
  return exchanged_.pack_owners(HostRows<const int*>(atoms, count),
                                wrap_buffer(buffer, count, exchanged_));
}

void PairXP::unpack_forward_comm(int count, int first, double* buffer) {
  exchanged_.unpack_ghosts(first, count, wrap_buffer(buffer, count, exchanged_));
}

int PairXP::pack_reverse_comm(int count, int first, double* buffer) {
  return exchanged_.pack_ghosts(first, count, wrap_buffer(buffer, count, exchanged_));
}

void PairXP::unpack_reverse_comm(int count, int* atoms, double* buffer) {
  exchanged_.add_to_owners(HostRows<const int*>(atoms, count),
                           wrap_buffer(buffer, count, exchanged_));
}

}  // namespace xp_lammps
