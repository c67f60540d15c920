# What all of the project's targets have in common.

# It goes up when an inline layout changes, or an export goes.
set(PLUGREG_SOVERSION 2)

# Strict warnings, and the root as include path so that includes name their folder.
function(plugreg_target_defaults target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef -Wvla -Wconversion
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes>
        $<$<BOOL:${PLUGREG_WERROR}>:-Werror>)
endfunction()

# Makes libTARGET.a from the objects of a shared library. They are joined into one, so that our
# internal names can be local and cannot clash with a host's. The API's become hidden.
function(plugreg_archive target objects version_script)
    file(STRINGS ${version_script} names REGEX "^ +plugreg_.*;$")
    string(REGEX MATCHALL "plugreg_[a-z0-9_]+" names "${names}")
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
    list(JOIN names "\n" lines)
    # The compiler's own helpers are merged with the host's by name.
    file(CONFIGURE OUTPUT ${stem}.globals CONTENT "${lines}\nDW.ref.*\n__x86*\n")
    list(JOIN names "\\n.hidden " lines)
    file(CONFIGURE OUTPUT ${stem}-hidden.c CONTENT "__asm__(\".hidden ${lines}\");\n")
    add_library(${target}_hidden OBJECT ${stem}-hidden.c)

    # Link-time optimisation would undo what objcopy does.
    target_compile_options(${objects} PRIVATE -fno-lto)
    target_compile_options(${target}_hidden PRIVATE -fno-lto)
    set(parts $<TARGET_OBJECTS:${objects}> $<TARGET_OBJECTS:${target}_hidden>)
    add_custom_command(OUTPUT ${stem}.o
        COMMAND ${CMAKE_LINKER} -r -o ${stem}.o ${parts}
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbols=${stem}.globals ${stem}.o
        DEPENDS ${objects} ${target}_hidden ${parts} ${stem}.globals
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${target}_static STATIC ${stem}.o)
    set_target_properties(${target}_static PROPERTIES
        OUTPUT_NAME ${target} LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# Finishes a public library, shared and static: plugreg, or an adapter such as plugreg-nccl
# (plugreg::nccl and plugreg::nccl_static).
function(plugreg_public_library target description)
    plugreg_target_defaults(${target})
    set(version_script ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.map)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/abi/lib${target}.map ${version_script} @ONLY)
    set_target_properties(${target} PROPERTIES
        SOVERSION ${PLUGREG_SOVERSION}
        C_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
        LINK_DEPENDS ${version_script}
        # The same in the build tree, where CMake's padding would add the working directory.
        BUILD_WITH_INSTALL_RPATH ON)
    # nodelete: threads keep key destructors that point into us and liburcu.
    # Bsymbolic: another copy of plugreg in the process must not stand in for a part of this one.
    # new-dtags: an RPATH of ours would be searched for the dependencies of plugins.
    target_link_options(${target} PRIVATE LINKER:--version-script=${version_script}
        LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions LINKER:--enable-new-dtags)
    if(target STREQUAL "plugreg")
        set(private_libraries -lurcu-bp -pthread -ldl)
        if(urcu_folder)
            set_target_properties(plugreg PROPERTIES INSTALL_RPATH ${urcu_folder})
            # A linker with a sysroot, such as conda's, looks for that RUNPATH inside the sysroot.
            target_link_options(plugreg INTERFACE LINKER:-rpath-link,${urcu_folder})
            set(pc_link_options " -Wl,-rpath-link,${urcu_folder}")
            list(PREPEND private_libraries -L${urcu_folder} -Wl,-rpath,${urcu_folder})
        endif()
        list(JOIN private_libraries " " pc_private_libraries)
        plugreg_archive(plugreg plugreg_core ${version_script})
        target_link_libraries(plugreg_static INTERFACE plugreg_headers ${private_libraries})
        target_link_directories(plugreg_static INTERFACE "$<BUILD_INTERFACE:${PLUGREG_URCU_LIBRARY_DIRS}>")
    else()
        target_link_libraries(${target} PUBLIC plugreg)
        set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
        # C allows that in an extern inline function, which clang does not tell from the others.
        set_source_files_properties(inline_calls.c PROPERTIES
            COMPILE_OPTIONS $<$<C_COMPILER_ID:Clang>:-Wno-static-in-inline>)
        set(pc_requires plugreg)
        plugreg_archive(${target} ${target} ${version_script})
        target_link_libraries(${target}_static INTERFACE plugreg_static)
    endif()

    foreach(library ${target} ${target}_static)
        string(REGEX REPLACE "^plugreg-" "" short_name ${library})
        add_library(plugreg::${short_name} ALIAS ${library})
        set_target_properties(${library} PROPERTIES EXPORT_NAME ${short_name})
        install(TARGETS ${library} EXPORT plugreg)
    endforeach()

    # Relative to the .pc file, so that an install with another --prefix is right too.
    file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
    file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${target}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${target}.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
