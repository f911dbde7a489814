# xp::md holds potentials and the readers of structures, so that xp::xp needs none of them.
add_library(xp_md
  definition.cpp
  evaluator.cpp
  ghost_form.cpp
  locality.cpp
  potential.cpp
  potential_file.cpp
  structures/neighbours.cpp
  structures/system_folder.cpp
  tables/distance_table.cpp
  tables/edge_parts.cpp
  tables/factoring.cpp
  tables/postponed_products.cpp
  tables/tabulation.cpp
  $<TARGET_OBJECTS:xp_md_text>)
# The readers of text never see Kokkos.
add_library(xp_md_text OBJECT
  elements.cpp
  structures/box.cpp
  structures/data_atoms.cpp
  structures/data_file.cpp
  structures/data_header.cpp
  structures/foreign_formats.cpp
  structures/line_reader.cpp
  structures/numbers.cpp
  structures/pair_limit.cpp
  structures/xyz_comment.cpp
  structures/xyz_file.cpp)
target_sources(xp_md PRIVATE structures/atom_types.cpp)
if(XP_READS_YAML)
  target_sources(xp_md PRIVATE deepmd/descriptor.cpp deepmd/energy.cpp deepmd/load.cpp deepmd/settings.cpp)
  target_sources(xp_md_text PRIVATE deepmd/document.cpp)
  target_link_libraries(xp_md PRIVATE ${XP_YAML_TARGET})
  target_link_libraries(xp_md_text PRIVATE ${XP_YAML_TARGET})
else()
  target_sources(xp_md PRIVATE deepmd/without_yaml.cpp)
endif()
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  target_compile_options(xp_md_text PRIVATE --host-only)
endif()

add_library(xp::md ALIAS xp_md)
target_link_libraries(xp_md PUBLIC xp::xp)
target_include_directories(xp_md SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(xp_md PRIVATE $<TARGET_PROPERTY:xp_host,COMPILE_DEFINITIONS>)
set_target_properties(xp_md PROPERTIES
  EXPORT_NAME md
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH "$ORIGIN;${XP_KOKKOS_RPATH}"
  INSTALL_RPATH_USE_LINK_PATH ON)
foreach(target xp_md xp_md_text)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  xp_compile_strictly(${target})
endforeach()
xp_compile_in_batches(xp_md xp_md_text)
set_target_properties(xp_md PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
set_target_properties(xp_md_text PROPERTIES UNITY_BUILD_BATCH_SIZE 12)

# The project's own programs also use the readers, which are not part of the installed interface.
add_library(xp_md_internals INTERFACE)
target_link_libraries(xp_md_internals INTERFACE xp::md)
target_include_directories(xp_md_internals INTERFACE ${PROJECT_SOURCE_DIR}/src)
