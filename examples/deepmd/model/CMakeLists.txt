# For the program and for the LAMMPS plugin, which both do without it if there is no yaml-cpp.
find_package(yaml-cpp QUIET)
if(NOT yaml-cpp_FOUND)
  message(WARNING "yaml-cpp was not found, so xp_deepmd and deeppot/xp are left out")
  return()
endif()

add_library(xp_deepmd_model STATIC deep_potential.cpp descriptor.cpp document.cpp elements.cpp
                                   load.cpp settings.cpp)
set_target_properties(xp_deepmd_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(xp_deepmd_model PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(xp_deepmd_model PUBLIC xp::xp
                      PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
if(COMMAND xp_compile_strictly)
  xp_compile_strictly(xp_deepmd_model)
  xp_compile_in_batches(xp_deepmd_model)
endif()
