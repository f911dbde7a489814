add_library(xp_faulty_plugin MODULE faulty_plugin.cpp)
target_link_libraries(xp_faulty_plugin PRIVATE xp_lammps_potential)
xp_compile_strictly(xp_faulty_plugin)

add_library(xp_other_lammps MODULE other_lammps.cpp)
target_link_libraries(xp_other_lammps PRIVATE xp_lammps_glue)
xp_compile_strictly(xp_other_lammps)
# Building xp_faulty_plugin builds everything that only these tests need.
add_dependencies(xp_faulty_plugin xp_other_lammps)

# The plugin must also compile on the stubs of a LAMMPS without MPI, which have only a part of it.
get_target_property(plugin_folder xp_lammps SOURCE_DIR)
file(GLOB plugin_sources CONFIGURE_DEPENDS ${plugin_folder}/*.cpp)
add_library(xp_plugin_without_mpi OBJECT ${plugin_sources})
target_link_libraries(xp_plugin_without_mpi PRIVATE xp::md)
target_compile_definitions(xp_plugin_without_mpi PRIVATE LAMMPS_SMALLBIG)
target_compile_options(xp_plugin_without_mpi PRIVATE -O0)
target_include_directories(xp_plugin_without_mpi SYSTEM PRIVATE ${XP_LAMMPS_SOURCE_DIR}/src
                                                                ${XP_LAMMPS_SOURCE_DIR}/src/STUBS)
xp_compile_strictly(xp_plugin_without_mpi)
xp_compile_in_batches(xp_plugin_without_mpi)
set_target_properties(xp_plugin_without_mpi PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(xp_faulty_plugin xp_plugin_without_mpi)

set(XP_LAMMPS_PROGRAM "" CACHE FILEPATH "The lmp that ctest -L lammps loads the plugin into")
if(NOT XP_LAMMPS_PROGRAM)
  return()
endif()

set(environment
    XP_LMP=${XP_LAMMPS_PROGRAM} XP_MPIEXEC=${MPIEXEC_EXECUTABLE}
    LAMMPS_PLUGIN_PATH=$<TARGET_FILE_DIR:xp_lammps> XP_FAULTY_PLUGIN=$<TARGET_FILE:xp_faulty_plugin>
    XP_OTHER_LAMMPS=$<TARGET_FILE:xp_other_lammps>)
foreach(group Benchmark Features Refusals)
  add_test(NAME lammps.${group}
           COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/plugin_test.py -v ${group})
  set_tests_properties(lammps.${group} PROPERTIES LABELS lammps TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()
add_test(NAME lammps.example_data COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/example_data_test.py)
set_tests_properties(lammps.example_data PROPERTIES LABELS lammps TIMEOUT 900 ENVIRONMENT
                     "${environment};XP_LJ_DEMO=$<TARGET_FILE:xp_lj_demo>;XP_LAMMPS_EXAMPLES=${XP_LAMMPS_SOURCE_DIR}/examples")
add_dependencies(xp_faulty_plugin xp_lj_demo)
if(XP_READS_YAML)
  foreach(group Features Dynamics Refusals)
    add_test(NAME lammps.deeppot.${group}
             COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/deeppot_test.py -v ${group})
    set_tests_properties(lammps.deeppot.${group} PROPERTIES LABELS lammps TIMEOUT 1800
                         ENVIRONMENT "${environment};XP_DEEPMD=$<TARGET_FILE:xp_deepmd>")
  endforeach()
endif()
if(XP_READS_YAML AND TARGET xp_potential)
  add_dependencies(xp_faulty_plugin xp_potential)
  foreach(group MessagePassing Features Deviation Parameters)
    add_test(NAME lammps.xp.${group}
             COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/potential_test.py -v ${group})
    set_tests_properties(lammps.xp.${group} PROPERTIES LABELS lammps TIMEOUT 1800 ENVIRONMENT
      "${environment};XP_DEEPMD=$<TARGET_FILE:xp_potential>;XP_CMAKE=${CMAKE_COMMAND};XP_BUILD=${PROJECT_BINARY_DIR}")
  endforeach()
endif()
