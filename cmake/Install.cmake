include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/plugreg)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/plugreg TYPE INCLUDE)
install(EXPORT plugreg NAMESPACE plugreg:: FILE plugreg-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(plugreg-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/plugreg-config-version.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "plugreg maintainers" CACHE STRING "The package's maintainer")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The libraries, their headers and man pages, and the plugreg command.")
    set(CPACK_DEBIAN_PACKAGE_SECTION libs)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
    set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_DEBIAN_PACKAGE_DESCRIPTION}")
    # Our libOpenCL.so.1 is off the loader's path, so it must not satisfy anyone's need for one.
    set(CPACK_RPM_SPEC_MORE_DEFINE "%global __provides_exclude ^libOpenCL[.]so")
    # These folders belong to other packages.
    set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
        /usr/${CMAKE_INSTALL_LIBDIR} /usr/${CMAKE_INSTALL_LIBDIR}/cmake
        /usr/${CMAKE_INSTALL_LIBDIR}/pkgconfig /usr/share/man /usr/share/man/man1
        /usr/share/man/man3)
    include(CPack)
endif()
