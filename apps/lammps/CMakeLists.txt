# Builds on its own against an installed xp, or as part of xp when XP_LAMMPS_SOURCE_DIR is set.
cmake_minimum_required(VERSION 3.22)
project(xp_lammps LANGUAGES CXX)

set(XP_LAMMPS_SOURCE_DIR "" CACHE PATH "The source tree of the LAMMPS that will load the plugin")
set(XP_LAMMPS_DEFINITIONS
    "LAMMPS_SMALLBIG;LMP_KOKKOS;LMP_KOKKOS_DOUBLE_DOUBLE;LMP_KOKKOS_LAYOUT_LEGACY"
    CACHE STRING "That LAMMPS's definitions; without LMP_KOKKOS, only the plain styles are built")
option(XP_LAMMPS_MPI "That LAMMPS was built with MPI" ON)

if(NOT EXISTS "${XP_LAMMPS_SOURCE_DIR}/src/lammpsplugin.h")
  message(FATAL_ERROR "XP_LAMMPS_SOURCE_DIR is '${XP_LAMMPS_SOURCE_DIR}', which has no src/lammpsplugin.h")
endif()
if(NOT TARGET xp::xp)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  find_package(xp REQUIRED)
  # icpx defaults to fast maths.
  add_compile_options($<$<CXX_COMPILER_ID:IntelLLVM>:-fp-model=precise>)
  add_link_options($<$<CXX_COMPILER_ID:IntelLLVM>:-fp-model=precise>)
endif()

add_library(xp_lammps_glue STATIC ghost_rows.cpp pair_xp.cpp)
set_target_properties(xp_lammps_glue PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(xp_lammps_glue PUBLIC xp::xp)
target_compile_definitions(xp_lammps_glue PUBLIC ${XP_LAMMPS_DEFINITIONS})
target_include_directories(xp_lammps_glue PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(xp_lammps_glue SYSTEM PUBLIC "${XP_LAMMPS_SOURCE_DIR}/src"
                                                        "${XP_LAMMPS_SOURCE_DIR}/src/KOKKOS")
if(XP_LAMMPS_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(xp_lammps_glue PUBLIC MPI::MPI_CXX)
else()
  target_include_directories(xp_lammps_glue SYSTEM PUBLIC "${XP_LAMMPS_SOURCE_DIR}/src/STUBS")
endif()
if(APPLE)
  target_link_options(xp_lammps_glue INTERFACE LINKER:-undefined,dynamic_lookup)
else()
  # Kokkos::finalize calls back into xp, after LAMMPS has unloaded its plugins.
  target_link_options(xp_lammps_glue INTERFACE LINKER:-z,nodelete)
endif()

add_library(xp_lammps_potential STATIC
  model_deviation.cpp pair_potential.cpp parameter_source.cpp potential_settings.cpp)
set_target_properties(xp_lammps_potential PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(xp_lammps_potential PUBLIC xp_lammps_glue xp::md)

add_library(xp_lammps MODULE lennard_jones.cpp pair_lj.cpp plugin.cpp)
target_link_libraries(xp_lammps PRIVATE xp_lammps_potential)
# LAMMPS loads every *plugin.so in LAMMPS_PLUGIN_PATH.
set_target_properties(xp_lammps PROPERTIES PREFIX "" OUTPUT_NAME xpplugin SUFFIX .so
                                           INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON)

if(COMMAND xp_compile_strictly)
  xp_compile_strictly(xp_lammps_glue)
  xp_compile_strictly(xp_lammps)
  xp_compile_strictly(xp_lammps_potential)
  xp_compile_in_batches(xp_lammps xp_lammps_glue xp_lammps_potential)
endif()
include(GNUInstallDirs)
install(TARGETS xp_lammps DESTINATION ${CMAKE_INSTALL_LIBDIR}/lammps COMPONENT lammps)
