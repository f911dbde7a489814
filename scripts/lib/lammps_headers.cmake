# LAMMPS's build reads this after its project() call. Each of its 500 files would otherwise parse
# these headers again, which is a large part of the build; the code that they give is the same.
cmake_language(DEFER CALL target_precompile_headers lammps PRIVATE
  <Kokkos_Core.hpp> <Kokkos_DualView.hpp> <Kokkos_ScatterView.hpp> <Kokkos_UnorderedMap.hpp>
  <pointers.h>)
