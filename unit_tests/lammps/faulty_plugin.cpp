// A second style on the plugin's glue, whose gradients have the wrong shape.

#include <atom.h>
#include <lammpsplugin.h>
#include <version.h>

#include "pair_xp.hpp"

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

void* create(void* lammps) {
  return static_cast<LAMMPS_NS::Pair*>(new Faulty(static_cast<LAMMPS_NS::LAMMPS*>(lammps)));
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): LAMMPS names none
extern "C" void lammpsplugin_init(void* lammps, void* handle, void* register_function) {
  lammpsplugin_t plugin{LAMMPS_VERSION, "pair", "faulty", "faulty", "a test", {&create}, handle};
  reinterpret_cast<lammpsplugin_regfunc>(register_function)(&plugin, lammps);
}
