# A parent project's targets come first, so that it and xp share one Kokkos.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels REQUIRED)
endif()
if(NOT TARGET hwy::hwy)
  find_package(hwy CONFIG REQUIRED)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.10 CONFIG REQUIRED)
endif()

# xp::md reads DeePMD models with it. Before version 0.8, its target has no namespace.
find_package(yaml-cpp QUIET CONFIG)
set(XP_READS_YAML ${yaml-cpp_FOUND})
set(XP_YAML_TARGET yaml-cpp)
if(TARGET yaml-cpp::yaml-cpp)
  set(XP_YAML_TARGET yaml-cpp::yaml-cpp)
endif()
if(NOT XP_READS_YAML)
  message(STATUS "yaml-cpp was not found, so xp::md will not read DeePMD models in YAML")
endif()

# By its header: the CMake package of DLPack 1.0 calls itself 0.6.
find_path(XP_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
file(STRINGS "${XP_DLPACK_INCLUDE_DIR}/dlpack/dlpack.h" dlpack_version REGEX "define DLPACK_MAJOR_VERSION 1")
if(NOT dlpack_version)
  set(too_old "${XP_DLPACK_INCLUDE_DIR}")
  unset(XP_DLPACK_INCLUDE_DIR CACHE)
  message(FATAL_ERROR "xp needs DLPack 1.x, and the header in ${too_old} is older; set XP_DLPACK_INCLUDE_DIR")
endif()

# Not through find_package, whose version rule differs between Kokkos releases.
if(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "xp needs Kokkos 4.5 or later, but found ${Kokkos_VERSION} in ${Kokkos_DIR}")
endif()

if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL OR XP_DEVICE_KERNELS_ON_HOST)
  set(XP_HAS_DEVICE_KERNELS ON)
else()
  set(XP_HAS_DEVICE_KERNELS OFF)
endif()

# CUB comes with CUDA. rocPRIM is a package of its own, and xp's merge sort stands in for it.
set(XP_HAS_VENDOR_SORT ${Kokkos_ENABLE_CUDA})
if(Kokkos_ENABLE_HIP)
  find_package(rocprim CONFIG QUIET HINTS $ENV{ROCM_PATH} /opt/rocm)
  set(XP_HAS_VENDOR_SORT ${rocprim_FOUND})
endif()

# CMake leaves folders inside the source tree out of an installed file's search path, and .deps/usr
# is a link from there into the cache.
set(XP_KOKKOS_RPATH "")
get_target_property(kokkos_is_imported Kokkos::kokkoscore IMPORTED)
if(kokkos_is_imported)
  get_target_property(kokkos_library Kokkos::kokkoscore LOCATION)
  cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${kokkos_library}" NORMALIZE kokkos_is_inside)
  if(kokkos_is_inside)
    file(REAL_PATH "${kokkos_library}" kokkos_library)
    cmake_path(GET kokkos_library PARENT_PATH XP_KOKKOS_RPATH)
  endif()
endif()
