#pragma once

#include <atom_kokkos.h>
#include <atom_masks.h>
#include <error.h>
#include <kokkos.h>
#include <kokkos_base.h>
#include <neigh_list_kokkos.h>
#include <neigh_request.h>
#include <neighbor.h>

#include <type_traits>

#include "pair_xp.hpp"

namespace xp_lammps {

/// The /kk form of a style derived from PairXP: it reads and writes LAMMPS's own Views.
template <class Style, class Exec>
class OnKokkos : public Style, public LAMMPS_NS::KokkosBase {
 public:
  explicit OnKokkos(LAMMPS_NS::LAMMPS* lammps) : Style(lammps) {
    if (lammps->kokkos == nullptr || !lammps->kokkos->kokkos_exists)
      this->error->all(FLERR, "Pair style {}/kk needs LAMMPS to run with '-k on'", this->style_);
    this->kokkosable = 1;
    this->atomKK = static_cast<LAMMPS_NS::AtomKokkos*>(this->atom);
    this->execution_space = ExecutionSpaceFromDevice<Exec>::space;
    this->datamask_read = X_MASK | F_MASK | TYPE_MASK;
    this->datamask_modify = F_MASK;
    this->reverse_comm_device = 1;
  }

  void init_style() override {
    Style::init_style();
    constexpr bool on_device = std::is_same_v<Exec, LMPDeviceType>;
    auto* request = this->neighbor->find_request(this);
    request->set_kokkos_device(on_device);
    request->set_kokkos_host(!on_device);
  }

  // LAMMPS calls these in place of PairXP's where its buffers are on the device.

  int pack_forward_comm_kokkos(int count, DAT::tdual_int_1d atoms, DAT::tdual_double_1d& buffer,
                               int /*wraps*/, int* /*image*/) override {
    return this->exchanged_.pack_owners(first_of(atoms, count), first_of(buffer, buffer.extent(0)));
  }
  void unpack_forward_comm_kokkos(int count, int first, DAT::tdual_double_1d& buffer) override {
    this->exchanged_.unpack_ghosts(first, count, first_of(buffer, buffer.extent(0)));
  }
  int pack_reverse_comm_kokkos(int count, int first, DAT::tdual_double_1d& buffer) override {
    return this->exchanged_.pack_ghosts(first, count, first_of(buffer, buffer.extent(0)));
  }
  void unpack_reverse_comm_kokkos(int count, DAT::tdual_int_1d atoms,
                                  DAT::tdual_double_1d& buffer) override {
    this->exchanged_.add_to_owners(first_of(atoms, count), first_of(buffer, buffer.extent(0)));
  }

 protected:
  void update_host(std::uint64_t masks) override { this->atomKK->sync(LAMMPS_NS::Host, masks); }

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
    const int count = atoms.nlocal + atoms.nghost;
    const auto& lists = *static_cast<LAMMPS_NS::NeighListKokkos<Exec>*>(this->list);
    const xp::Array listed = xp::take_first_n(xp::Array(lists.d_ilist), 0, lists.inum);
    return {xp::NeighbourGraph::from_counted(this->in_graph_units(first_of(atoms.k_x, count)),
                                             listed, lists.d_numneigh, lists.d_neighbors, options),
            first_of(atoms.k_type, count), first_of(atoms.k_f, count), listed};
  }

 private:
  // The Views' extents are capacities, and their memory moves when they grow.
  template <class DualView>
  static xp::Array first_of(DualView& both, std::size_t count) {
    return xp::take_first_n(xp::Array(both.template view<Exec>()), 0, count);
  }
};

}  // namespace xp_lammps
