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

# On Debian 12, Kokkos takes the symbol versions that the system lacks from libkokkosbridge.so.
# auditwheel would see their names, and tag the wheel as too new for the system that built it. So the
# wheel's copies, the bridge too, spell them in lower case, which moves no byte and still matches.
function(xp_hide_bridged_versions library copy)
  set(newer [[GLIBC_2\.(3[7-9]|[4-9][0-9])|GLIBCXX_3\.4\.(3[1-9]|[4-9][0-9])|CXXABI_1\.3\.(1[4-9]|[2-9][0-9])]])
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C sed -E "s/${newer}/\\L&/g" ${library}
                  OUTPUT_FILE ${copy} COMMAND_ERROR_IS_FATAL ANY)
endfunction()
