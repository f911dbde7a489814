# CMake gives Intel's icpx a name of its own, though it is a Clang.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  set(XP_TAKES_GNU_OPTIONS ON)
else()
  set(XP_TAKES_GNU_OPTIONS OFF)
endif()

# Gives one of xp's own targets IEEE arithmetic and warnings.
function(xp_compile_strictly target)
  if(NOT XP_TAKES_GNU_OPTIONS)
    return()
  endif()
  # Fast maths, which is icpx's default and may be a parent project's, would break the rules for
  # NaN and signed zeros. At the link, icpx settles how a SYCL device divides and takes roots.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
    target_compile_options(${target} PRIVATE -fp-model=precise)
    target_link_options(${target} PRIVATE -fp-model=precise)
  else()
    target_compile_options(${target} PRIVATE -fno-fast-math)
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra)
  # The code that nvcc hands to the host compiler trips these.
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${target} PRIVATE -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  endif()
  # GCC 12 reports overlapping copies inside std::string that do not exist (GCC bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(XP_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()
