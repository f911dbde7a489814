add_subdirectory(model)
if(NOT TARGET xp_deepmd_model)
  return()
endif()

find_package(CLI11 REQUIRED)
add_executable(xp_deepmd atom_types.cpp frames.cpp main.cpp options.cpp result_folder.cpp summary.cpp
                         system_folder.cpp)
target_link_libraries(xp_deepmd PRIVATE xp_deepmd_model xp_lj_forces CLI11::CLI11)
cmake_path(GET CMAKE_CURRENT_BINARY_DIR PARENT_PATH examples_binary_dir)
set_target_properties(xp_deepmd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${examples_binary_dir})
xp_compile_strictly(xp_deepmd)
xp_compile_in_batches(xp_deepmd)
set_target_properties(xp_deepmd PROPERTIES UNITY_BUILD_BATCH_SIZE 7)
