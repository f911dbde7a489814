set(program ${CMAKE_COMMAND} -E env XP_DEEPMD=$<TARGET_FILE:xp_deepmd>
            XP_REFERENCE_DATA=${XP_REFERENCE_DATA}
            ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/program_test.py)
foreach(group ReferenceData Results Physics Options Refusals)
  xp_add_test(deepmd.${group} 2 host ${program} ${group})
endforeach()
if(XP_DEVICE_KERNELS_ON_HOST)
  xp_add_test(deepmd.device_kernels 2 device ${program} Results.test_unusual_systems)
endif()
