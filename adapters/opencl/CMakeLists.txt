find_path(PLUGREG_OPENCL_INCLUDE_DIR CL/cl_egl.h)
if(NOT PLUGREG_OPENCL_INCLUDE_DIR)
    message(FATAL_ERROR "The OpenCL adapter needs the OpenCL headers, 2.2 or later. Install "
        "opencl-c-headers (apt) or opencl-headers (dnf), set PLUGREG_OPENCL_INCLUDE_DIR to the "
        "folder that holds CL/, or pass -DPLUGREG_OPENCL=OFF.")
endif()

# The version script, from the rows of entry_points.h.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS entry_points.h)
file(READ entry_points.h table)
string(REGEX MATCHALL "X\\([A-Z]+, [0-9.]+, [^,]+, cl[A-Za-z0-9]+" rows "${table}")
set(versions "")
foreach(row IN LISTS rows)
    string(REGEX MATCH ", ([0-9.]+), [^,]+, (.+)" row "${row}")
    list(APPEND versions ${CMAKE_MATCH_1})
    string(APPEND symbols_${CMAKE_MATCH_1} "        ${CMAKE_MATCH_2};\n")
endforeach()
list(REMOVE_DUPLICATES versions)
list(SORT versions COMPARE NATURAL)
set(script "")
set(ending "    local: *;\n};")
foreach(node IN LISTS versions)
    string(APPEND script "OPENCL_${node} {\n    global:\n${symbols_${node}}${ending}\n")
    set(ending "} OPENCL_${node};")
endforeach()
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/opencl.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "${script}")

add_library(plugreg-opencl SHARED
    describe.c
    dispatch.c
    extensions.c
    layers.c
    platform_ids.c
    platforms.c
    routes.c
    settings.c
    start.c
    vendor.c)
plugreg_target_defaults(plugreg-opencl)
target_include_directories(plugreg-opencl SYSTEM PRIVATE
    ${PLUGREG_OPENCL_INCLUDE_DIR} ${PLUGREG_CK_INCLUDE_DIRS})
target_link_libraries(plugreg-opencl PRIVATE plugreg)
# An entry point's few instructions should not straddle a cache line.
target_compile_options(plugreg-opencl PRIVATE -fno-plt -falign-functions=64)
# In a folder of its own, so that it shadows the system's loader only when asked.
set_target_properties(plugreg-opencl PROPERTIES
    OUTPUT_NAME OpenCL
    SOVERSION 1
    C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/plugreg
    INSTALL_RPATH "$ORIGIN"
    BUILD_WITH_INSTALL_RPATH ON # CMake's padding would look for drivers in the working directory
    LINK_DEPENDS ${version_script})
# nodelete: vendors stay mapped, and keep pointers to our tables.
target_link_options(plugreg-opencl PRIVATE LINKER:--version-script=${version_script}
    LINKER:-Bsymbolic-functions LINKER:-z,nodelete LINKER:-z,now)
target_link_options(plugreg-opencl INTERFACE $<TARGET_PROPERTY:plugreg,INTERFACE_LINK_OPTIONS>)
install(TARGETS plugreg-opencl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/plugreg)

# A driver's bare name must lead where it does for other loaders. A RUNPATH of ours would hide the
# program's RPATH, and an RPATH of the whole library folder would come before it. So the RPATH is
# our own folder, which has a link to the core.
target_link_options(plugreg-opencl PRIVATE LINKER:--disable-new-dtags)
set(core libplugreg.so.${PLUGREG_SOVERSION})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/plugreg)
file(CREATE_LINK ../${core} ${PROJECT_BINARY_DIR}/lib/plugreg/${core} SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/lib/plugreg/${core} DESTINATION ${CMAKE_INSTALL_LIBDIR}/plugreg)
