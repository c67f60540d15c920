# What all of the project's targets have in common.

# Strict warnings, and the root as include path so that includes name their folder.
function(plugreg_target_defaults target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef -Wvla -Wconversion
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
        $<$<BOOL:${PLUGREG_WERROR}>:-Werror>)
endfunction()

# Finishes a public shared library: plugreg, or an adapter such as plugreg-nccl (plugreg::nccl).
function(plugreg_public_library target description)
    string(REGEX REPLACE "^plugreg-" "" short_name ${target})
    add_library(plugreg::${short_name} ALIAS ${target})
    plugreg_target_defaults(${target})
    set(version_script ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.map)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/abi/lib${target}.map ${version_script} @ONLY)
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${short_name}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}
        C_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
        LINK_DEPENDS ${version_script})
    # nodelete: threads keep key destructors and TLS addresses that point into us and liburcu.
    target_link_options(${target} PRIVATE
        LINKER:--version-script=${version_script} LINKER:-z,nodelete LINKER:-z,now)
    if(NOT target STREQUAL "plugreg")
        target_link_libraries(${target} PUBLIC plugreg)
        # The same in the build tree, where CMake's padding would add the working directory.
        set_target_properties(${target} PROPERTIES
            INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
        set(pc_requires plugreg)
    elseif(PLUGREG_DYNAMIC_TLS)
        set(pc_definitions " -DPLUGREG_DYNAMIC_TLS")
    endif()

    # Relative to the .pc file, so that an install with another --prefix is right too.
    file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${target}.pc @ONLY)
    install(TARGETS ${target} EXPORT plugreg)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
