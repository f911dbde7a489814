#include <lammpsplugin.h>
#include <version.h>

#include "host_check.hpp"
#include "pair_lj.hpp"
#include "pair_potential.hpp"
#ifdef LMP_KOKKOS
#include <info.h>

#include "on_kokkos.hpp"
#endif

namespace xp_lammps {
namespace {

template <class Style>
void* create(void* lammps) {
  return static_cast<LAMMPS_NS::Pair*>(new Style(static_cast<LAMMPS_NS::LAMMPS*>(lammps)));
}

#ifdef LMP_KOKKOS
// The classes that the plugin shares with LAMMPS differ between precisions and layouts.
template <class Style, class Exec>
void* create_on_kokkos(void* lammps) {
#if defined(LMP_KOKKOS_SINGLE_SINGLE)
  const char* precision = "single";
#elif defined(LMP_KOKKOS_SINGLE_DOUBLE)
  const char* precision = "mixed";
#else
  const char* precision = "double";
#endif
#ifdef LMP_KOKKOS_LAYOUT_DEFAULT
  const char* layout = "default";
#else
  const char* layout = "legacy";
#endif
  using LAMMPS_NS::Info;
  if (!Info::has_accelerator_feature("KOKKOS", "precision", precision) ||
      !Info::has_accelerator_feature("KOKKOS", "layout", layout)) {
    static_cast<LAMMPS_NS::LAMMPS*>(lammps)->error->all(
        FLERR,
        "The xp plugin was built for KOKKOS_PREC={} and KOKKOS_LAYOUT={}, but LAMMPS was not",
        precision, layout);
  }
  return create<OnKokkos<Style, Exec>>(lammps);
}
#endif

}  // namespace
}  // namespace xp_lammps

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): LAMMPS names none
extern "C" void lammpsplugin_init(void* lammps, void* handle, void* register_function) {
  using namespace xp_lammps;
  require_matching_lammps(lammps);
  const auto add = [&](const char* name, lammpsplugin_factory1* factory) {
    lammpsplugin_t plugin{LAMMPS_VERSION, "pair", name, name, "the xp project", {factory}, handle};
    reinterpret_cast<lammpsplugin_regfunc>(register_function)(&plugin, lammps);
  };
  add("xp", &create<PairPotential>);
  add("deeppot/xp", &create<PairDeepPot>);
  add("lj/xp", &create<PairLJ>);
#ifdef LMP_KOKKOS
  add("xp/kk", &create_on_kokkos<PairPotential, LMPDeviceType>);
  add("xp/kk/device", &create_on_kokkos<PairPotential, LMPDeviceType>);
  add("xp/kk/host", &create_on_kokkos<PairPotential, LMPHostType>);
  add("deeppot/xp/kk", &create_on_kokkos<PairDeepPot, LMPDeviceType>);
  add("deeppot/xp/kk/device", &create_on_kokkos<PairDeepPot, LMPDeviceType>);
  add("deeppot/xp/kk/host", &create_on_kokkos<PairDeepPot, LMPHostType>);
  add("lj/xp/kk", &create_on_kokkos<PairLJ, LMPDeviceType>);
  add("lj/xp/kk/device", &create_on_kokkos<PairLJ, LMPDeviceType>);
  add("lj/xp/kk/host", &create_on_kokkos<PairLJ, LMPHostType>);
#endif
}
