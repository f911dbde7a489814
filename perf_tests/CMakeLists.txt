find_package(benchmark 1.7 REQUIRED)

add_executable(xp_benchmarks
  harness/catalogue.cpp
  harness/device.cpp
  harness/export.cpp
  harness/floor.cpp
  harness/main.cpp
  harness/measure.cpp
  harness/workload.cpp
  workloads/data.cpp
  workloads/lattice.cpp
  # Each of these registers its own workloads.
  workloads/scatter.cpp
  workloads/along_axis.cpp
  workloads/array_api.cpp
  workloads/creation.cpp
  workloads/elementwise.cpp
  workloads/softmax.cpp)
target_include_directories(xp_benchmarks PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_benchmarks PRIVATE xp::xp benchmark::benchmark)
xp_warnings(xp_benchmarks)

set(XP_PERF_HISTORY ${PROJECT_BINARY_DIR}/perf/history.jsonl
    CACHE FILEPATH "The file to which ctest -L perf appends one line a run")
set(XP_PERF_BASELINE ${PROJECT_BINARY_DIR}/perf/baseline.json
    CACHE FILEPATH "The baseline that xp_perf_baseline records and ctest -L perf compares with")
set(XP_PERF_MARGIN 0.3
    CACHE STRING "How far a ratio may rise over the baseline, as a fraction, and count as noise")
option(XP_PERF_CLIFFS "Track the cliff shapes too" OFF)

set(track ${Python3_EXECUTABLE} -B -m xp_perf.track
    --executable $<TARGET_FILE:xp_benchmarks>
    --history ${XP_PERF_HISTORY} --baseline ${XP_PERF_BASELINE} --margin ${XP_PERF_MARGIN})
if(XP_PERF_CLIFFS)
  list(APPEND track --cliffs)
endif()

add_custom_target(xp_perf_baseline
  COMMAND ${track} --record
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Recording the performance baseline"
  USES_TERMINAL VERBATIM)
add_dependencies(xp_perf_baseline xp_benchmarks)

add_test(NAME benchmarks.small COMMAND xp_benchmarks --small)

add_test(NAME benchmarks.tools
  COMMAND ${Python3_EXECUTABLE} -B -m unittest discover -s xp_perf/tests -t .
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME benchmarks.track COMMAND ${track} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(benchmarks.track PROPERTIES
  LABELS perf RUN_SERIAL TRUE SKIP_RETURN_CODE 77 TIMEOUT 3600)
