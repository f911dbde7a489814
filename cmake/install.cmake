include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/xp")
get_target_property(XP_LIBRARY_TYPE xp TYPE)

install(TARGETS xp xp_md EXPORT xpTargets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/xp" TYPE INCLUDE)
# The shipped potential, a structure to try it on, and the credit for its data.
install(DIRECTORY "${PROJECT_SOURCE_DIR}/examples/water/" DESTINATION "${CMAKE_INSTALL_DATADIR}/xp" OPTIONAL
        PATTERN __pycache__ EXCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)
install(EXPORT xpTargets NAMESPACE xp:: DESTINATION "${package_dir}")

configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/xpConfig.cmake.in" xpConfig.cmake
                              INSTALL_DESTINATION "${package_dir}")
# A program written against one release works with every later one.
write_basic_package_version_file(xpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/xpConfig.cmake" "${PROJECT_BINARY_DIR}/xpConfigVersion.cmake"
        DESTINATION "${package_dir}")
