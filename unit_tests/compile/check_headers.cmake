# cmake -DSETTINGS=compiler.cmake -P check_headers.cmake
# Each public header compiles alone, and all of them compile after LAMMPS's names.
cmake_minimum_required(VERSION 3.22)
include("${SETTINGS}")

set(folder "${CMAKE_CURRENT_BINARY_DIR}/headers")
file(WRITE "${folder}/kokkos.hpp" "#include <Kokkos_Core.hpp>\n")
execute_process(COMMAND ${compile} -x c++-header "${folder}/kokkos.hpp" -o
                        "${folder}/kokkos.hpp.gch" COMMAND_ERROR_IS_FATAL ANY)
set(precompiled_kokkos -include "${folder}/kokkos.hpp")

function(check name text)
  file(WRITE "${folder}/${name}.cpp" "${text}")
  execute_process(COMMAND ${compile} ${ARGN} -fsyntax-only "${folder}/${name}.cpp"
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(SEND_ERROR "This does not compile:\n${text}")
  endif()
endfunction()

# These get no help from the precompiled header.
set(without_kokkos array dtype error memory options scalar shape)

file(GLOB headers "${public_headers}/xp/*.hpp")
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  set(line "#include <xp/${name}.hpp>\n")
  string(APPEND all_headers "${line}")
  if(name IN_LIST without_kokkos)
    check(${name} "${line}")
  else()
    check(${name} "${line}" ${precompiled_kokkos})
  endif()
endforeach()

check(after_lammps "
namespace LAMMPS_NS { enum { Host, Device }; class Error; class Memory; }
using namespace LAMMPS_NS;
${all_headers}
void use(Kokkos::View<double*> x, Kokkos::View<int*> i) { xp::add_at(x, i, xp::take(x, i, 0)); }
" ${precompiled_kokkos})

file(REMOVE_RECURSE "${folder}")
