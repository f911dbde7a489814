# The package file of the header-only Kokkos Kernels in .deps/usr.
include(CMakeFindDependencyMacro)
find_dependency(Kokkos)
if(NOT TARGET Kokkos::kokkoskernels)
  get_filename_component(_kokkos_kernels_include
    "${CMAKE_CURRENT_LIST_DIR}/../../../../include/kokkos-kernels" ABSOLUTE)
  add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
  target_include_directories(Kokkos::kokkoskernels INTERFACE "${_kokkos_kernels_include}")
  target_link_libraries(Kokkos::kokkoskernels INTERFACE Kokkos::kokkos)
  unset(_kokkos_kernels_include)
endif()
