# pip builds in a clone that no script has prepared. Where Kokkos, Kokkos Kernels or DLPack is
# missing, it is unpacked into .deps as the scripts do, which leaves the system untouched.
find_package(Kokkos QUIET)
find_package(KokkosKernels QUIET)
find_path(XP_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
set(missing "")
if(NOT Kokkos_FOUND)
  list(APPEND missing kokkos)
endif()
if(NOT KokkosKernels_FOUND)
  list(APPEND missing kokkos-kernels)
endif()
if(NOT XP_DLPACK_INCLUDE_DIR)
  list(APPEND missing dlpack)
endif()
if(missing)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/lib/provision ${missing} COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/usr)
endif()

# A wheel holds no libxp, so its module and its program each contain one.
set(BUILD_SHARED_LIBS OFF)
