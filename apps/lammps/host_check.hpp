#pragma once

#include <error.h>
#include <lammps.h>
#include <library.h>
#include <version.h>

#include <string_view>

namespace xp_lammps {

/// A plugin shares the layout of LAMMPS's classes, which changes with the version, the integer
/// sizes and MPI, and LAMMPS loads a plugin whatever it was built for. This check asks through the
/// C interface, which stays the same.
inline void require_matching_lammps(void* lammps) {
  const auto require = [&](const char* what, std::string_view ours, std::string_view theirs) {
    if (ours == theirs) return;
    static_cast<LAMMPS_NS::LAMMPS*>(lammps)->error->all(
        FLERR, "The xp plugin was built for a LAMMPS with {} {}, but this one has {}; rebuild it",
        what, ours, theirs);
  };
  const auto* version = static_cast<const char*>(lammps_extract_global(lammps, "lammps_version"));
  require("the version", LAMMPS_VERSION, version != nullptr ? version : "an older one");

  const auto sizes = [](int big, int tag) {
    return tag == 8 ? "bigbig" : (big == 8 ? "smallbig" : "smallsmall");
  };
  require(
      "the integer sizes", sizes(sizeof(LAMMPS_NS::bigint), sizeof(LAMMPS_NS::tagint)),
      sizes(lammps_extract_setting(lammps, "bigint"), lammps_extract_setting(lammps, "tagint")));

  // Serial stubs, Open MPI and MPICH differ in the size of a communicator.
#ifdef MPI_STUBS
  constexpr int communicator_size = 0;
#else
  constexpr int communicator_size = sizeof(MPI_Comm);  // NOLINT(bugprone-sizeof-expression)
#endif
  const auto mpi = [](int size) {
    return size == 0 ? "none" : (size == 4 ? "MPICH's kind" : "Open MPI's kind");
  };
  require("the MPI", mpi(communicator_size), mpi(lammps_config_has_mpi_support()));
}

}  // namespace xp_lammps
