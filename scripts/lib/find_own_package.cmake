# cmake -DNAME=Kokkos -DSKIP=PREFIX -DCMAKE_LIBRARY_ARCHITECTURE=TRIPLET -P find_own_package.cmake
# Prints the CMake package folder of the first copy of version 4.5 or later outside PREFIX.
cmake_minimum_required(VERSION 3.22)

# What project() would have set up, at the price of a compiler test.
set(CMAKE_SYSTEM_PREFIX_PATH /usr/local /usr /opt)
set(CMAKE_SIZEOF_VOID_P 8)
set_property(GLOBAL PROPERTY FIND_LIBRARY_USE_LIB64_PATHS TRUE)

# No copy has this version, so CMake lists them all and loads none.
find_package(${NAME} 999 EXACT CONFIG QUIET NO_CMAKE_PACKAGE_REGISTRY)

foreach(config version IN ZIP_LISTS ${NAME}_CONSIDERED_CONFIGS ${NAME}_CONSIDERED_VERSIONS)
  file(REAL_PATH "${config}" real_config)
  cmake_path(IS_PREFIX SKIP "${real_config}" skipped)
  # Debian's old Trilinos states no version; a copy elsewhere that states none is taken on trust.
  if(NOT skipped AND (version VERSION_GREATER_EQUAL 4.5
      OR (version STREQUAL "unknown" AND NOT real_config MATCHES "^/usr/lib/")))
    cmake_path(GET config PARENT_PATH folder)
    execute_process(COMMAND "${CMAKE_COMMAND}" -E echo "${folder}")
    break()
  endif()
endforeach()
