add_subdirectory(lj_demo)
add_subdirectory(tutorials)

add_executable(xp_first_steps first_steps.cpp)
target_link_libraries(xp_first_steps PRIVATE xp::xp)
xp_compile_strictly(xp_first_steps)

if(XP_BUILD_TESTS)
  add_test(NAME example.first_steps COMMAND xp_first_steps)
  set_tests_properties(example.first_steps PROPERTIES ENVIRONMENT OMP_PROC_BIND=false)
endif()
