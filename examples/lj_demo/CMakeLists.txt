find_package(CLI11 REQUIRED)

# Everything that needs no Kokkos, so that it builds quickly and is tested on its own.
add_library(
  xp_lj_support STATIC
  box.cpp
  cell_list.cpp
  command_line.cpp
  data_atoms.cpp
  data_file.cpp
  data_header.cpp
  foreign_formats.cpp
  lattice.cpp
  line_reader.cpp
  neighbours.cpp
  numbers.cpp
  options.cpp
  output_file.cpp
  pair_limit.cpp
  report.cpp)
target_compile_features(xp_lj_support PUBLIC cxx_std_20)
target_include_directories(xp_lj_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_lj_support PRIVATE CLI11::CLI11)
xp_compile_strictly(xp_lj_support)

add_library(xp_lj_forces STATIC forces.cpp transfer.cpp)
target_link_libraries(xp_lj_forces PUBLIC xp::xp xp_lj_support)
xp_compile_strictly(xp_lj_forces)

add_executable(xp_lj_demo main.cpp)
target_link_libraries(xp_lj_demo PRIVATE xp_lj_forces)
xp_compile_in_batches(xp_lj_support xp_lj_forces)
set_target_properties(xp_lj_support PROPERTIES UNITY_BUILD_BATCH_SIZE 15)
cmake_path(GET CMAKE_CURRENT_BINARY_DIR PARENT_PATH examples_binary_dir)
set_target_properties(xp_lj_demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${examples_binary_dir})
xp_compile_strictly(xp_lj_demo)
