# The package is assembled in xp_kokkos/ under this folder's build directory, ready to import.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_hint})

set(XP_PYTHON_INSTALL_DIR . CACHE STRING "Where the package is installed, under the prefix")
set(package ${CMAKE_CURRENT_BINARY_DIR}/xp_kokkos)
cmake_path(SET destination NORMALIZE ${XP_PYTHON_INSTALL_DIR}/xp_kokkos)

# nanobind asks for -Os, which nvcc does not take.
if(Kokkos_ENABLE_CUDA)
  set(optimisation NOMINSIZE)
endif()
nanobind_add_module(xp_python_core ${optimisation} NB_SUPPRESS_WARNINGS NB_DOMAIN xp_kokkos
  src/arguments.cpp
  src/array.cpp
  src/bases.cpp
  src/creation.cpp
  src/dtypes.cpp
  src/elementwise.cpp
  src/exchange.cpp
  src/fourier.cpp
  src/gradients.cpp
  src/indexed.cpp
  src/linear_algebra.cpp
  src/module.cpp
  src/potentials.cpp
  src/programs.cpp
  src/runtime.cpp
  src/shaping.cpp
  src/sparse.cpp
  src/statistics.cpp)
target_link_libraries(xp_python_core PRIVATE xp::md)
target_compile_definitions(xp_python_core PRIVATE XP_VERSION="${PROJECT_VERSION}")
xp_compile_strictly(xp_python_core)
xp_compile_in_batches(xp_python_core)
set_target_properties(xp_python_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD_BATCH_SIZE 9)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     xp_kokkos/*.py xp_kokkos/py.typed)
foreach(module ${modules})
  configure_file(${module} ${module} COPYONLY)
endforeach()

# The stubs come from the module's own signatures and docstrings.
set(stubs ${package}/_core/__init__.pyi ${package}/_core/_linalg.pyi ${package}/_core/_fft.pyi)
# A login node has no driver, and the toolkit's stand-in for it is enough to load the module.
if(Kokkos_ENABLE_CUDA AND TARGET CUDA::cuda_driver)
  set(driver $<TARGET_FILE:CUDA::cuda_driver>)
endif()
add_custom_command(OUTPUT ${stubs}
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package} ${driver}
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS xp_python_core write_stubs.py ${modules}
  VERBATIM)
add_custom_target(xp_python ALL DEPENDS ${stubs})

install(TARGETS xp_python_core DESTINATION ${destination} COMPONENT python)
install(DIRECTORY xp_kokkos/ DESTINATION ${destination} COMPONENT python
        FILES_MATCHING PATTERN *.py PATTERN py.typed PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${destination} COMPONENT python)
install(FILES ${stubs} DESTINATION ${destination}/_core COMPONENT python)

# A wheel has no bin folder of its own, so the program lies in the package, behind an entry point.
if(SKBUILD)
  install(FILES xp_kokkos_program.py DESTINATION ${XP_PYTHON_INSTALL_DIR} COMPONENT python)
  if(TARGET xp_potential)
    add_dependencies(xp_python xp_potential)
    set_target_properties(xp_potential PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
    install(TARGETS xp_potential DESTINATION ${destination}/bin COMPONENT python)
  endif()
endif()

# The Kokkos that the scripts unpack lies in a cache that may be deleted, so the package carries it.
if(EXISTS "${Kokkos_DIR}/../../../../share/provisioned/kokkos")
  file(GLOB libraries ${Kokkos_DIR}/../../libkokkos*.so.*.* ${Kokkos_DIR}/../../libkokkosbridge.so)
  list(FILTER libraries EXCLUDE REGEX "\\.so\\.[0-9]+\\.[0-9]+\\.[0-9]+$")
  foreach(library ${libraries})
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH ${library} file)
    if(COMMAND xp_hide_bridged_versions AND libraries MATCHES "libkokkosbridge")
      xp_hide_bridged_versions(${file} ${CMAKE_CURRENT_BINARY_DIR}/${soname})
      set(file ${CMAKE_CURRENT_BINARY_DIR}/${soname})
    endif()
    install(FILES ${file} DESTINATION ${destination}/lib RENAME ${soname} COMPONENT python)
  endforeach()
  set_property(TARGET xp_python_core APPEND PROPERTY INSTALL_RPATH "$ORIGIN/lib")
else()
  set_target_properties(xp_python_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The path to a shared xp is relative, because `cmake --install --prefix` may choose the prefix.
if(XP_LIBRARY_TYPE STREQUAL SHARED_LIBRARY)
  cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE OUTPUT_VARIABLE origin)
  file(RELATIVE_PATH libraries ${origin} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET xp_python_core APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
endif()
