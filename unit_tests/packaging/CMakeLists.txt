# Never built here: it puts the consumer in the compilation database, for clang-tidy.
add_library(xp_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp consumer/potential.cpp)
target_link_libraries(xp_consumer PRIVATE xp::xp)

# The consumer gets the same compiler and dependencies as this build.
set(settings ${CMAKE_CURRENT_BINARY_DIR}/initial_cache.cmake)
file(WRITE ${settings} "")
foreach(name CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CXX_FLAGS CMAKE_MAKE_PROGRAM
             CMAKE_PREFIX_PATH Kokkos_DIR KokkosKernels_DIR hwy_DIR XP_DLPACK_INCLUDE_DIR)
  if(${name})
    file(APPEND ${settings} "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endif()
endforeach()

set(environment OMP_NUM_THREADS=set:2 OMP_PROC_BIND=set:false)
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST prefixes)
list(TRANSFORM prefixes PREPEND CMAKE_PREFIX_PATH=path_list_append:)
list(APPEND environment ${prefixes})

foreach(route find_package subdirectory_after_kokkos subdirectory smallest_library)
  add_test(
    NAME build.${route}
    COMMAND
      ${CMAKE_COMMAND} -DROUTE=${route} -DPROGRAMS=$<TARGET_NAME_IF_EXISTS:xp_potential> -DXP_CHECKOUT=${PROJECT_SOURCE_DIR}
      -DXP_BUILD=${PROJECT_BINARY_DIR} -DSETTINGS=${settings} -DGENERATOR=${CMAKE_GENERATOR} -P
      ${CMAKE_CURRENT_SOURCE_DIR}/check_consumer.cmake)
  set_tests_properties(build.${route} PROPERTIES LABELS build ENVIRONMENT_MODIFICATION
                                                              "${environment}")
endforeach()
# This one compiles the whole library again.
set_tests_properties(build.smallest_library PROPERTIES LABELS large)
