# cmake -DSETTINGS=compiler.cmake -P check_misuse.cmake
cmake_minimum_required(VERSION 3.22)
include("${SETTINGS}")

set(source "${CMAKE_CURRENT_LIST_DIR}/misuse.cpp.in")
execute_process(COMMAND ${compile} -fsyntax-only -x c++ "${source}" ERROR_VARIABLE diagnostics)

file(STRINGS "${source}" expectations REGEX "// expect: ")
list(TRANSFORM expectations REPLACE ".*// expect: " "")
foreach(expected IN LISTS expectations)
  string(FIND "${diagnostics}" "${expected}" position)
  if(position EQUAL -1)
    string(APPEND missing "  ${expected}\n")
  endif()
endforeach()
if(missing OR NOT expectations)
  message(FATAL_ERROR "${diagnostics}\nThe compiler did not print:\n${missing}")
endif()
