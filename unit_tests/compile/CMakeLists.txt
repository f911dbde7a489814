foreach(name five_calls kokkos_only user_map)
  add_library(xp_${name} OBJECT ${name}.cpp)
  target_link_libraries(xp_${name} PRIVATE xp::xp)
  xp_compile_strictly(xp_${name})
endforeach()

# nvcc has no -fsyntax-only.
if("CUDA" IN_LIST Kokkos_DEVICES)
  return()
endif()

set(settings ${CMAKE_CURRENT_BINARY_DIR}/compiler_$<CONFIG>.cmake)
configure_file(compiler.cmake.in compiler.cmake.in @ONLY)
file(GENERATE OUTPUT ${settings} INPUT ${CMAKE_CURRENT_BINARY_DIR}/compiler.cmake.in
     CONDITION $<COMPILE_LANGUAGE:CXX> TARGET xp_five_calls)

foreach(name headers misuse)
  add_test(NAME build.${name} COMMAND ${CMAKE_COMMAND} -DSETTINGS=${settings} -P
                                      ${CMAKE_CURRENT_SOURCE_DIR}/check_${name}.cmake)
  set_tests_properties(build.${name} PROPERTIES LABELS build)
endforeach()
