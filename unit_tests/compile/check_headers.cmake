# cmake -DSETTINGS=compiler.cmake -P check_headers.cmake
# Each public header compiles alone, and all of them compile after LAMMPS's names.
cmake_minimum_required(VERSION 3.22)
include("${SETTINGS}")

set(folder "${CMAKE_CURRENT_BINARY_DIR}/headers")

# Sets `precompiled_NAME` to the flags that include these headers, ready parsed.
function(precompile name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include <\\1>\n" OUTPUT_VARIABLE lines)
  file(WRITE "${folder}/${name}.hpp" ${lines})
  execute_process(COMMAND ${compile} -x c++-header "${folder}/${name}.hpp" -o
                          "${folder}/${name}.hpp.gch" COMMAND_ERROR_IS_FATAL ANY)
  set(precompiled_${name} -include "${folder}/${name}.hpp" PARENT_SCOPE)
endfunction()
precompile(kokkos Kokkos_Core.hpp)
precompile(standard complex functional memory optional span string vector)

function(check name text)
  file(WRITE "${folder}/${name}.cpp" "${text}")
  execute_process(COMMAND ${compile} ${ARGN} -fsyntax-only "${folder}/${name}.cpp"
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(SEND_ERROR "This does not compile:\n${text}")
  endif()
endfunction()

# Sets `needs_kokkos` to whether a header includes Kokkos, directly or not.
function(follow_includes header)
  set(found "")
  set(pending "${header}")
  set(needs_kokkos FALSE PARENT_SCOPE)
  while(pending)
    list(POP_FRONT pending next)
    list(APPEND found "${next}")
    file(STRINGS "${public_headers}/${next}" lines REGEX "^#include")
    if(lines MATCHES "<Kokkos")
      set(needs_kokkos TRUE PARENT_SCOPE)
    endif()
    string(REGEX MATCHALL "xp/[a-z_/]+\\.hpp" included "${lines}")
    list(APPEND pending ${included})
    list(REMOVE_ITEM pending ${found})
  endwhile()
endfunction()

file(GLOB headers RELATIVE "${public_headers}" "${public_headers}/xp/*.hpp")
# A header that another one includes before anything else is compiled alone as part of that one.
set(covered "")
foreach(header IN LISTS headers)
  string(APPEND all_headers "#include <${header}>\n")
  file(STRINGS "${public_headers}/${header}" first REGEX "^#include" LIMIT_COUNT 1)
  string(REGEX MATCH "xp/[a-z_]+\\.hpp" first "${first}")
  list(APPEND covered ${first})
endforeach()

# These get no help from a precompiled header.
set(without_kokkos array dtype error memory options scalar shape)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  follow_includes(${header})
  if(needs_kokkos AND name IN_LIST without_kokkos)
    message(SEND_ERROR "${header} must not include Kokkos")
  elseif(name IN_LIST without_kokkos)
    check(${name} "#include <${header}>\n")
  elseif(needs_kokkos AND header IN_LIST covered)
    continue()
  elseif(needs_kokkos)
    check(${name} "#include <${header}>\n" ${precompiled_kokkos})
  else()
    check(${name} "#include <${header}>\n" ${precompiled_standard})
  endif()
endforeach()

check(after_lammps "
namespace LAMMPS_NS { enum { Host, Device }; class Error; class Memory; }
using namespace LAMMPS_NS;
${all_headers}
void use(Kokkos::View<double*> x, Kokkos::View<int*> i) { xp::add_at(x, i, xp::take(x, i, 0)); }
" ${precompiled_kokkos})

file(REMOVE_RECURSE "${folder}")
