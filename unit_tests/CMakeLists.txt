find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_path(XP_RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
if(NOT TARGET hwy::hwy)
  find_package(hwy REQUIRED)
endif()

# Optimised, because the loops over elements are all here.
add_library(
  xp_test_support STATIC
  support/arrays.cpp
  support/differences.cpp
  support/files.cpp
  support/instruction_sets.cpp
  support/matrices.cpp
  support/programs.cpp
  support/random.cpp
  support/reference.cpp
  support/tensor.cpp
  support/trace.cpp)
target_include_directories(xp_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_test_support PUBLIC xp::xp GTest::gtest PRIVATE hwy::hwy)

add_executable(
  xp_unit_tests
  autograd/composition_test.cpp
  autograd/grad_test.cpp
  autograd/gradient_test.cpp
  autograd/lifetime_test.cpp
  autograd/tape_test.cpp
  core/array_test.cpp
  core/execution_test.cpp
  core/extent_test.cpp
  core/precision_test.cpp
  core/shared_memory_test.cpp
  io/dlpack_test.cpp
  io/npy_test.cpp
  io/print_test.cpp
  kernels/accuracy_test.cpp
  kernels/determinism_test.cpp
  kernels/device_shapes_test.cpp
  kernels/large_arrays_test.cpp
  kernels/launch_test.cpp
  kernels/narrow_rows_test.cpp
  kernels/packs_test.cpp
  kernels/scatter_property_test.cpp
  main.cpp
  md/data_file_test.cpp
  md/neighbours_test.cpp
  md/potential_file_test.cpp
  md/potential_test.cpp
  md/table_test.cpp
  ops/array_api_test.cpp
  ops/as_strided_test.cpp
  ops/attention_test.cpp
  ops/binning_test.cpp
  ops/conversion_test.cpp
  ops/copy_rules_test.cpp
  ops/corner_test.cpp
  ops/creation_test.cpp
  ops/factorisation_test.cpp
  ops/fft_test.cpp
  ops/gather_test.cpp
  ops/generator_state_test.cpp
  ops/manual_test.cpp
  ops/map_test.cpp
  ops/neighbour_graph_test.cpp
  ops/neighbour_search_test.cpp
  ops/random_statistics_test.cpp
  ops/random_test.cpp
  ops/scatter_test.cpp
  ops/sequence_test.cpp
  ops/sigmoid_test.cpp
  ops/sparse_test.cpp
  ops/view_test.cpp
  primitives/definition_test.cpp
  primitives/shape_rule_test.cpp
  program/capture_test.cpp
  program/channels_test.cpp
  program/file_test.cpp
  program/keeping_test.cpp
  program/random_function_test.cpp
  program/simplify_test.cpp
  program/strands_test.cpp
  program/streaming_test.cpp)
target_link_libraries(xp_unit_tests PRIVATE xp_test_support xp::md GTest::gmock Threads::Threads)
target_include_directories(xp_unit_tests SYSTEM PRIVATE ${XP_RANDOM123_INCLUDE_DIR})
# The primitives are tested directly, and two of Philox's known answers lie beyond any counter that a
# public call reaches.
target_include_directories(xp_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(xp_unit_tests PRIVATE "XP_REFERENCE_DATA=\"${XP_REFERENCE_DATA}\""
  XP_READS_YAML=$<BOOL:${XP_READS_YAML}>
  "XP_TEST_SOURCES=\"${CMAKE_CURRENT_SOURCE_DIR}\""
  $<TARGET_PROPERTY:xp_host,COMPILE_DEFINITIONS>)
# XP_TEST_FILE gives each file of a batch a namespace of its own.
set_target_properties(xp_unit_tests xp_test_support PROPERTIES
                      UNITY_BUILD_UNIQUE_ID XP_TEST_FILE)
xp_compile_in_batches(xp_unit_tests xp_test_support)

# Only compiled, so that it cannot rot; its top comment says how to run it.
add_library(xp_npy_header_fuzzer OBJECT fuzz/npy_header_fuzzer.cpp)
target_include_directories(xp_npy_header_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(xp_npy_header_fuzzer PRIVATE xp::xp)
xp_compile_strictly(xp_npy_header_fuzzer)

add_executable(xp_life_cycle_test core/life_cycle_test.cpp)
target_link_libraries(xp_life_cycle_test PRIVATE xp::xp GTest::gtest_main)

xp_compile_strictly(xp_test_support)
# A device compiler parses the host's references too, and its long double is only a double.
if(Kokkos_ENABLE_SYCL OR Kokkos_ENABLE_HIP)
  target_compile_options(xp_test_support PUBLIC -Wno-implicit-int-float-conversion)
endif()
# Unoptimised: the loops that matter are in the library.
function(xp_test_program target)
  xp_compile_strictly(${target})
  target_compile_options(${target} PRIVATE -O0)
endfunction()
xp_test_program(xp_unit_tests)
xp_test_program(xp_life_cycle_test)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS standard_names.txt)
file(READ standard_names.txt names)
string(REGEX MATCHALL "[a-z0-9_]+" names "${names}")
list(LENGTH names name_count)
list(JOIN names ", xp::" names)
file(CONFIGURE OUTPUT standard_names.inc CONTENT "using xp::${names};\nconstexpr int count = ${name_count};\n")
target_include_directories(xp_unit_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

set(XP_TEST_TIMEOUT 600 CACHE STRING "The seconds after which ctest stops a test")
# xp_add_test(NAME THREADS KERNELS COMMAND...), where KERNELS is host or device.
function(xp_add_test name threads kernels)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment
      OMP_NUM_THREADS=set:${threads}
      OMP_PROC_BIND=set:false
      OMP_WAIT_POLICY=set:passive
      XP_TEST_TIMEOUT=set:${XP_TEST_TIMEOUT}
      # Some tests ask for more memory than exists.
      ASAN_OPTIONS=path_list_append:allocator_may_return_null=1)
  if(kernels STREQUAL "device")
    list(APPEND environment XP_KERNELS=set:device)
  else()
    list(APPEND environment XP_KERNELS=unset:)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}"
                                          TIMEOUT ${XP_TEST_TIMEOUT})
endfunction()

set(compare_thread_counts ${CMAKE_COMMAND} -DTESTS=$<TARGET_FILE:xp_unit_tests> -P
                          ${CMAKE_CURRENT_SOURCE_DIR}/compare_thread_counts.cmake)
foreach(threads 1 2 5)
  xp_add_test(unit.threads_${threads} ${threads} host xp_unit_tests --gtest_brief=1)
endforeach()
xp_add_test(unit.determinism 1 host ${compare_thread_counts})
xp_add_test(unit.life_cycle 2 host xp_life_cycle_test)
# An Array released after Kokkos::finalize leaks its owner on purpose.
set_property(TEST unit.life_cycle APPEND PROPERTY ENVIRONMENT_MODIFICATION
                                                  ASAN_OPTIONS=path_list_append:detect_leaks=0)

if(XP_DEVICE_KERNELS_ON_HOST)
  foreach(threads 2 5)
    xp_add_test(unit.device_kernels.threads_${threads} ${threads} device xp_unit_tests
                --gtest_brief=1)
  endforeach()
  xp_add_test(unit.device_kernels.determinism 1 device ${compare_thread_counts})
endif()

# These need gigabytes, so they are disabled unless asked for.
xp_add_test(unit.large 2 host xp_unit_tests --gtest_also_run_disabled_tests
            --gtest_filter=DISABLED_Large.*)
set_tests_properties(unit.large PROPERTIES LABELS large)

add_test(NAME docs.reference COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/reference_test.py)

foreach(name dependencies device_check kernel_checks layers)
  add_test(NAME build.${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(build.${name} PROPERTIES LABELS build)
endforeach()

add_subdirectory(compile)
add_subdirectory(numpy)
add_subdirectory(packaging)
if(XP_BUILD_EXAMPLES)
  add_subdirectory(demo)
endif()
if(TARGET xp_deepmd AND XP_READS_YAML)
  add_subdirectory(deepmd)
  add_subdirectory(potential)
endif()
