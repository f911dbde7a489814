cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  find_package(xp REQUIRED)
else()
  if(ROUTE STREQUAL "subdirectory_after_kokkos")
    find_package(Kokkos REQUIRED)
    # The smallest xp, which also tests these options.
    set(XP_USE_BLAS OFF)
    set(XP_OMIT_DTYPES int8 int16 uint8 uint16 uint32 uint64 complex64 complex128)
    add_compile_definitions(WITHOUT_INT8)
  endif()
  add_subdirectory(${XP_CHECKOUT} xp)
endif()

add_executable(app main.cpp)
target_link_libraries(app PRIVATE xp::xp)
