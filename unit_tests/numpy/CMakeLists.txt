add_executable(xp_npy_copy npy_copy.cpp)
target_link_libraries(xp_npy_copy PRIVATE xp::xp)
xp_warnings(xp_npy_copy)

xp_add_test(numpy.exchange 2 host ${Python3_EXECUTABLE}
            ${CMAKE_CURRENT_SOURCE_DIR}/exchange_test.py $<TARGET_FILE:xp_npy_copy>)
