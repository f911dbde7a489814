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

xp::Array doubles_on_host(const xp::Array& array) {
  return xp::asarray(Host(), array, {.dtype = xp::float64});
}

// In LAMMPS's order: xx, yy, zz, xy, xz, yz.
template <class Tensor>
void add_symmetric_part(double* six, const Tensor& tensor) {
  constexpr int first[] = {0, 1, 2, 0, 0, 1};
  constexpr int second[] = {0, 1, 2, 1, 2, 2};
  for (int k = 0; k < 6; ++k)
    six[k] += (tensor(first[k], second[k]) + tensor(second[k], first[k])) / 2;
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

PairXP::Step PairXP::begin_step(const xp::NeighbourOptions& options) {
  const int atoms = atom->nlocal + atom->nghost;
  return {xp::NeighbourGraph::from_counted(
              wrap_triples(atom->x, atoms), HostRows<const int*>(list->ilist, list->inum),
              HostRows<const int*>(list->numneigh, atom->nlocal), list->firstneigh, options),
          HostRows<const int*>(atom->type, atoms), wrap_triples(atom->f, atoms)};
}

void PairXP::compute(int eflag, int vflag) {
  if (num_tally_compute > 0)
    error->all(FLERR, "Pair style {} does not support the TALLY package's computes", style_);
  ev_init(eflag, vflag);
  if (list->inum == 0) return;
  try {
    graph_options_.cutoff = longest_cutoff_;
    graph_options_.mask = NEIGHMASK;
    const Step step = begin_step(graph_options_);
    const Evaluation result = evaluate({step.graph, step.types, eflag_either != 0});
    xp::add_forces(step.forces, step.graph, result.gradients);
    if (eflag_either) {
      if (!result.energies || result.energies->shape() != xp::Shape{step.graph.num_atoms()})
        error->one(FLERR, "Pair style {} did not return one energy for each atom", style_);
      tally_energy(*result.energies);
    }
    tally_virial(step.graph, result.gradients);
  } catch (const std::runtime_error& failure) {
    error->one(FLERR, "Pair style {}: {}", style_, failure.what());
  }
}

void PairXP::tally_energy(const xp::Array& energies) {
  const xp::Array on_host = doubles_on_host(energies);
  const auto energy = xp::as_view<const double*, Kokkos::LayoutStride, Host>(on_host);
  for (std::size_t i = 0; i < energy.extent(0); ++i) {
    if (eflag_global) eng_vdwl += energy(i);
    if (eflag_atom) eatom[i] += energy(i);
  }
}

void PairXP::tally_virial(const xp::NeighbourGraph& graph, const xp::Array& gradients) {
  if (vflag_global) {
    const xp::Array total = doubles_on_host(xp::virial(graph, gradients));
    add_symmetric_part(virial, xp::as_view<const double**, Kokkos::LayoutStride, Host>(total));
  }
  if (!vflag_atom) return;
  const xp::Array on_host = doubles_on_host(xp::atom_virial(graph, gradients));
  const auto each = xp::as_view<const double***, Kokkos::LayoutStride, Host>(on_host);
  for (std::size_t i = 0; i < each.extent(0); ++i)
    add_symmetric_part(vatom[i], [&](int a, int b) { return each(i, a, b); });
}

}  // namespace xp_lammps
