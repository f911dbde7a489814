# Builds the plugin of apps/lammps against an installed xp, with xpplugin.so in the top build folder.
cmake_minimum_required(VERSION 3.22)
project(xp_lammps_example LANGUAGES CXX)

add_subdirectory(../../apps/lammps plugin)
set_target_properties(xp_lammps PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
