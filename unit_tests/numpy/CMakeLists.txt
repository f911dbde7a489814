add_executable(xp_npy_copy npy_copy.cpp)
target_link_libraries(xp_npy_copy PRIVATE xp::xp)
xp_compile_strictly(xp_npy_copy)

xp_add_test(numpy.exchange 2 host ${Python3_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/exchange_test.py $<TARGET_FILE:xp_npy_copy>)

add_executable(xp_array_api_driver array_api_driver.cpp)
target_link_libraries(xp_array_api_driver PRIVATE xp_test_support)
xp_test_program(xp_array_api_driver)

function(xp_add_numpy_test name threads kernels)
  xp_add_test(${name} ${threads} ${kernels} ${Python3_EXECUTABLE} -B -m unittest elementwise_test
              reduction_test manipulation_test linalg_test)
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                                          ENVIRONMENT XP_DRIVER=$<TARGET_FILE:xp_array_api_driver>)
endfunction()

foreach(threads 1 2 5)
  xp_add_numpy_test(numpy.array_api.threads_${threads} ${threads} host)
endforeach()
if(XP_DEVICE_KERNELS_ON_HOST)
  xp_add_numpy_test(numpy.array_api.device_kernels 2 device)
endif()
