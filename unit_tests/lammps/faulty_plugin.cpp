// Two more styles on the plugin's glue. One has gradients of the wrong shape. The other is xp/kk as
// LAMMPS treats it on a GPU, so that a host can test its exchanges through Kokkos buffers.

#include <atom.h>
#include <lammpsplugin.h>
#include <version.h>

#include "on_kokkos.hpp"
#include "pair_potential.hpp"

namespace {

class Faulty : public xp_lammps::PairXP {
 public:
  explicit Faulty(LAMMPS_NS::LAMMPS* lammps) : PairXP(lammps, "faulty") {}

  void settings(int /*count*/, char** /*words*/) override {}

  void coeff(int /*count*/, char** /*words*/) override {
    allocate_tables();
    for (int type = 1; type <= atom->ntypes; ++type) setflag[type][type] = 1;
  }

 protected:
  double prepare_pair(int /*i*/, int /*j*/) override { return 2; }
  xp_lammps::Evaluation evaluate(const xp_lammps::Surroundings& atoms) override {
    return {xp::take_first_n(atoms.graph.vectors(), 0, 1), std::nullopt};
  }
};

class AsOnDevice : public xp_lammps::OnKokkos<xp_lammps::PairPotential, LMPDeviceType> {
 public:
  explicit AsOnDevice(LAMMPS_NS::LAMMPS* lammps) : OnKokkos(lammps) {
    execution_space = LAMMPS_NS::Device;
  }

  int pack_forward_comm(int /*count*/, int* /*atoms*/, double* /*buffer*/, int /*wraps*/,
                        int* /*image*/) override {
    error->one(FLERR, "LAMMPS took the host's path");
  }
  int pack_reverse_comm(int /*count*/, int /*first*/, double* /*buffer*/) override {
    error->one(FLERR, "LAMMPS took the host's path");
  }
};

template <class Style>
void* create(void* lammps) {
  return static_cast<LAMMPS_NS::Pair*>(new Style(static_cast<LAMMPS_NS::LAMMPS*>(lammps)));
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): LAMMPS names none
extern "C" void lammpsplugin_init(void* lammps, void* handle, void* register_function) {
  for (const auto& [name, factory] : {std::pair("faulty", &create<Faulty>),
                                      std::pair("device", &create<xp_lammps::PairPotential>),
                                      std::pair("device/kk", &create<AsOnDevice>)}) {
    lammpsplugin_t plugin{LAMMPS_VERSION, "pair", name, name, "a test", {factory}, handle};
    reinterpret_cast<lammpsplugin_regfunc>(register_function)(&plugin, lammps);
  }
}
