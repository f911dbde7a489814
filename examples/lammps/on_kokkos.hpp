#pragma once

#include <atom_kokkos.h>
#include <atom_masks.h>
#include <error.h>
#include <kokkos.h>
#include <neigh_list_kokkos.h>
#include <neigh_request.h>
#include <neighbor.h>

#include <type_traits>

#include "pair_xp.hpp"

namespace xp_lammps {

/// The /kk form of a style derived from PairXP: it reads and writes LAMMPS's own Views.
template <class Style, class Exec>
class OnKokkos : public Style {
 public:
  explicit OnKokkos(LAMMPS_NS::LAMMPS* lammps) : Style(lammps) {
    if (lammps->kokkos == nullptr || !lammps->kokkos->kokkos_exists)
      this->error->all(FLERR, "Pair style {}/kk needs LAMMPS to run with '-k on'", this->style_);
    this->kokkosable = 1;
    this->atomKK = static_cast<LAMMPS_NS::AtomKokkos*>(this->atom);
    this->execution_space = ExecutionSpaceFromDevice<Exec>::space;
    this->datamask_read = X_MASK | F_MASK | TYPE_MASK;
    this->datamask_modify = F_MASK;
  }

  void init_style() override {
    Style::init_style();
    constexpr bool on_device = std::is_same_v<Exec, LMPDeviceType>;
    auto* request = this->neighbor->find_request(this);
    request->set_kokkos_device(on_device);
    request->set_kokkos_host(!on_device);
  }

 protected:
  void require_kokkos() override {
    if (Kokkos::is_initialized()) return;
    this->error->all(FLERR,
                     "Pair style {}/kk was linked to another Kokkos library than LAMMPS; build "
                     "both on one shared Kokkos, LAMMPS with EXTERNAL_KOKKOS=ON",
                     this->style_);
  }

  PairXP::Step begin_step(const xp::NeighbourOptions& options) override {
    auto& atoms = *this->atomKK;
    atoms.sync(this->execution_space, this->datamask_read);
    atoms.modified(this->execution_space, this->datamask_modify);
    // The Views' extents are capacities, and their memory moves when they grow.
    const auto used = [&](auto& dual_view) {
      return xp::take_first_n(xp::Array(dual_view.template view<Exec>()), 0,
                              atoms.nlocal + atoms.nghost);
    };
    const auto& lists = *static_cast<LAMMPS_NS::NeighListKokkos<Exec>*>(this->list);
    return {xp::NeighbourGraph::from_counted(used(atoms.k_x),
                                             xp::take_first_n(lists.d_ilist, 0, lists.inum),
                                             lists.d_numneigh, lists.d_neighbors, options),
            used(atoms.k_type), used(atoms.k_f)};
  }
};

}  // namespace xp_lammps
