# What xp_potential and the demo share: their command lines, and files that are replaced whole.
add_library(xp_app_support STATIC command_line.cpp output_file.cpp)
target_compile_features(xp_app_support PUBLIC cxx_std_20)
target_include_directories(xp_app_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_app_support PUBLIC CLI11::CLI11)
xp_compile_strictly(xp_app_support)
xp_compile_in_batches(xp_app_support)
