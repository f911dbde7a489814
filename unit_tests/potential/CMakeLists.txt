# These share the helpers of the tests of DeePMD models.
set(python ${CMAKE_COMMAND} -E env XP_POTENTIAL=$<TARGET_FILE:xp_potential> XP_DEEPMD=$<TARGET_FILE:xp_deepmd>
           PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../deepmd XP_REFERENCE_DATA=${XP_REFERENCE_DATA}
           ${Python3_EXECUTABLE} -B)
foreach(topic xyz labels saving)
  xp_add_test(potential.${topic} 2 host ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.py)
endforeach()
