find_package(CLI11 REQUIRED)

add_library(xp_lj_forces STATIC forces.cpp lattice.cpp options.cpp report.cpp transfer.cpp)
target_include_directories(xp_lj_forces PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_lj_forces PUBLIC xp_md_internals xp_app_support)
xp_compile_strictly(xp_lj_forces)
xp_compile_in_batches(xp_lj_forces)

add_executable(xp_lj_demo main.cpp)
target_link_libraries(xp_lj_demo PRIVATE xp_lj_forces)
cmake_path(GET CMAKE_CURRENT_BINARY_DIR PARENT_PATH examples_binary_dir)
set_target_properties(xp_lj_demo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${examples_binary_dir})
xp_compile_strictly(xp_lj_demo)
