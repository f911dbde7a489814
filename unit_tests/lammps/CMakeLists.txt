add_library(xp_faulty_plugin MODULE faulty_plugin.cpp)
target_link_libraries(xp_faulty_plugin PRIVATE xp_lammps_glue)
xp_warnings(xp_faulty_plugin)

set(XP_LAMMPS_PROGRAM "" CACHE FILEPATH "The lmp that ctest -L lammps loads the plugin into")
if(NOT XP_LAMMPS_PROGRAM)
  return()
endif()

set(environment
    XP_LMP=${XP_LAMMPS_PROGRAM} XP_MPIEXEC=${MPIEXEC_EXECUTABLE}
    LAMMPS_PLUGIN_PATH=$<TARGET_FILE_DIR:xp_lammps> XP_FAULTY_PLUGIN=$<TARGET_FILE:xp_faulty_plugin>)
foreach(group Benchmark Features Refusals)
  add_test(NAME lammps.${group}
           COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/plugin_test.py -v ${group})
  set_tests_properties(lammps.${group} PROPERTIES LABELS lammps TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()
if(TARGET xp_deepmd)
  foreach(group Features Dynamics Refusals)
    add_test(NAME lammps.deeppot.${group}
             COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/deeppot_test.py -v ${group})
    set_tests_properties(lammps.deeppot.${group} PROPERTIES LABELS lammps TIMEOUT 1800
                         ENVIRONMENT "${environment};XP_DEEPMD=$<TARGET_FILE:xp_deepmd>")
  endforeach()
endif()
