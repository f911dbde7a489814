# cmake -DTESTS=xp_unit_tests -P compare_thread_counts.cmake
# Deterministic sums must have the same bits at 1, 2 and 5 threads.
cmake_minimum_required(VERSION 3.22)

foreach(threads 1 2 5)
  set(ENV{OMP_NUM_THREADS} ${threads})
  execute_process(COMMAND "${TESTS}" --gtest_filter=Determinism.DeterministicSumsRepeat
                  OUTPUT_VARIABLE output RESULT_VARIABLE status)
  string(REGEX MATCHALL "digest of [^\n]+" digests "${output}")
  if(NOT status EQUAL 0 OR NOT digests)
    message(FATAL_ERROR "The run at ${threads} threads failed:\n${output}")
  endif()
  if(threads EQUAL 1)
    set(serial_digests "${digests}")
  endif()
  foreach(serial threaded IN ZIP_LISTS serial_digests digests)
    if(NOT serial STREQUAL threaded)
      message(SEND_ERROR "1 thread: ${serial}\n${threads} threads: ${threaded}")
    endif()
  endforeach()
endforeach()
