find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(xp_lj_forces_tests tape_forces_test.cpp ../main.cpp)
target_link_libraries(xp_lj_forces_tests PRIVATE xp_lj_forces GTest::gtest)
target_compile_definitions(xp_lj_forces_tests PRIVATE "XP_REFERENCE_DATA=\"${XP_REFERENCE_DATA}\""
                                                      "XP_EXAMPLES=\"${PROJECT_SOURCE_DIR}/examples\"")
xp_test_program(xp_lj_forces_tests)
xp_compile_in_batches(xp_lj_forces_tests)
foreach(threads 1 2 5)
  xp_add_test(demo.tape_forces.threads_${threads} ${threads} host xp_lj_forces_tests --gtest_brief=1)
endforeach()

set(end_to_end ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end_test.py)
add_test(NAME demo.end_to_end COMMAND ${end_to_end} $<TARGET_FILE:xp_lj_demo>)
add_test(NAME demo.water COMMAND ${end_to_end} $<TARGET_FILE:xp_lj_demo>
                                 --reference-data=${XP_REFERENCE_DATA})
set_tests_properties(demo.water PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(demo.end_to_end demo.water PROPERTIES ENVIRONMENT
                                                                        OMP_PROC_BIND=false)

set(force_training ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/force_training_test.py
                   $<TARGET_FILE:xp_tutorials>)
xp_add_test(example.tutorial_6 2 host ${force_training})
xp_add_test(example.tutorial_6.water 1 host ${force_training} ${XP_REFERENCE_DATA}/deepmd/water/data_0)
set_tests_properties(example.tutorial_6.water PROPERTIES SKIP_RETURN_CODE 77 LABELS training)
