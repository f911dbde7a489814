# cmake -DROUTE=... -DPROGRAMS=... -DXP_CHECKOUT=... -DXP_BUILD=... -DSETTINGS=... -DGENERATOR=... -P THIS_FILE
# Uses xp from a project in a temporary folder outside the checkout.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

function(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    file(REMOVE_RECURSE "${folder}")
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "Failed with ${status}: ${command}")
  endif()
endfunction()

file(COPY "${CMAKE_CURRENT_LIST_DIR}/consumer" DESTINATION "${folder}")
if(ROUTE STREQUAL "find_package")
  # Moved after the install, because a package must not remember its prefix.
  run("${CMAKE_COMMAND}" --install "${XP_BUILD}" --prefix "${folder}/staged")
  file(RENAME "${folder}/staged" "${folder}/prefix")
  set(location "-Dxp_ROOT=${folder}/prefix")
  set(water "${folder}/prefix/share/xp/water")
  foreach(program IN LISTS PROGRAMS)
    run("${folder}/prefix/bin/${program}" "${water}.xp" "${water}.data")
  endforeach()
else()
  set(location "-DXP_CHECKOUT=${XP_CHECKOUT}")
endif()

# The build type None does not optimise, which keeps this short.
run("${CMAKE_COMMAND}" -S "${folder}/consumer" -B "${folder}/build" -G "${GENERATOR}" -C
    "${SETTINGS}" -DCMAKE_BUILD_TYPE=None -DROUTE=${ROUTE} "${location}")

# As a subdirectory, xp is built by the rules that every other test rests on. What is left to check
# is that its target gives a user all that it needs to compile.
if(ROUTE STREQUAL "subdirectory_after_kokkos")
  run("${CMAKE_COMMAND}" --build "${folder}/build" --target app_source)
elseif(NOT ROUTE STREQUAL "subdirectory")  # Without Kokkos in the parent, only configuring differs.
  run("${CMAKE_COMMAND}" --build "${folder}/build" --parallel 2)
  run("${folder}/build/app")
  run("${folder}/build/md_app")
endif()
file(REMOVE_RECURSE "${folder}")
