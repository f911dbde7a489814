cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  find_package(xp REQUIRED)
else()
  if(ROUTE STREQUAL "subdirectory_after_kokkos")
    find_package(Kokkos REQUIRED)
  endif()
  add_subdirectory(${XP_CHECKOUT} xp)
endif()

add_executable(app main.cpp)
target_link_libraries(app PRIVATE xp::xp)
