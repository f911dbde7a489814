add_library(xp_potential_program STATIC
  frames.cpp label_errors.cpp options.cpp result_folder.cpp result_xyz.cpp run.cpp summary.cpp)
target_link_libraries(xp_potential_program PUBLIC xp_md_internals xp_app_support)
xp_compile_strictly(xp_potential_program)
xp_compile_in_batches(xp_potential_program)
set_target_properties(xp_potential_program PROPERTIES UNITY_BUILD_BATCH_SIZE 8)

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program xp_potential xp_deepmd)
  add_executable(${program} main.cpp)
  target_compile_definitions(${program} PRIVATE XP_PROGRAM_NAME="${program}")
  target_link_libraries(${program} PRIVATE xp_potential_program)
  xp_compile_strictly(${program})
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries};${XP_KOKKOS_RPATH}"
                                              INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${program})
endforeach()
set_target_properties(xp_potential PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/apps)
# This path in the build folder is part of the released interface.
set_target_properties(xp_deepmd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
