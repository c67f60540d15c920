include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/plugreg)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/plugreg TYPE INCLUDE)
install(EXPORT plugreg NAMESPACE plugreg:: FILE plugreg-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(plugreg-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/plugreg-config-version.cmake DESTINATION ${package_dir})
