// Preloaded into LAMMPS, this makes it describe itself as another build. XP_OTHER says in what.

#include <library.h>
#include <mpi.h>
#include <version.h>

#include <cstdlib>
#include <string_view>

namespace {

bool differs_in(std::string_view what) {
  const char* chosen = std::getenv("XP_OTHER");
  return chosen != nullptr && what == chosen;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* lammps_extract_global(void* /*lammps*/, const char* /*name*/) {
  return const_cast<char*>(differs_in("version") ? "1 Jan 2020" : LAMMPS_VERSION);
}

int lammps_extract_setting(void* /*lammps*/, const char* name) {
  return differs_in("sizes") || std::string_view(name) == "bigint" ? 8 : 4;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int lammps_config_has_mpi_support() {
  return differs_in("mpi") ? 0 : sizeof(MPI_Comm);  // NOLINT(bugprone-sizeof-expression)
}
