include_directories(SYSTEM ${PLUGREG_OPENCL_INCLUDE_DIR})
add_compile_definitions(SYSTEM_LIBDIR="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")

plugreg_test_plugin(opencl_vendor SOURCES fake_vendor.c LIBRARIES ${CMAKE_DL_LIBS})
target_link_options(opencl_vendor PRIVATE LINKER:-z,lazy)
plugreg_test_plugin(opencl_layer_old SOURCES fake_layer.c DEFINES OLD_INIT)
plugreg_test_plugin(opencl_layer_new SOURCES fake_layer.c DEFINES NEW_INIT)
plugreg_test_plugin(opencl_layer_both SOURCES fake_layer.c DEFINES OLD_INIT NEW_INIT)
set(fakes opencl_vendor opencl_layer_old opencl_layer_new opencl_layer_both)

foreach(name discovery dispatch layers lifetime real_vendors variables)
    plugreg_test(${name} SOURCES ${name}.c fixture.c LIBRARIES plugreg-opencl NEEDS ${fakes})
endforeach()
plugreg_test(reopening NEEDS plugreg-opencl ${fakes})

# Programs, and a library, whose only folder is $ORIGIN/bundle, as an RPATH or as a RUNPATH.
plugreg_test_plugin(opencl_lister SOURCES lister.c DEFINES NO_MAIN LIBRARIES plugreg-opencl)
set(listers lister_rpath lister_runpath lister_through_library)
foreach(name IN LISTS listers)
    add_executable(${name} lister.c)
    plugreg_target_defaults(${name})
endforeach()
set_target_properties(${listers} opencl_lister PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(lister_rpath lister_runpath opencl_lister PROPERTIES
    INSTALL_RPATH "$ORIGIN/bundle")
target_link_options(opencl_lister PRIVATE LINKER:--disable-new-dtags)
target_link_options(lister_rpath PRIVATE LINKER:--disable-new-dtags)
target_link_options(lister_runpath PRIVATE LINKER:--enable-new-dtags)
target_link_libraries(lister_rpath PRIVATE plugreg-opencl)
target_link_libraries(lister_runpath PRIVATE plugreg-opencl)
target_link_libraries(lister_through_library PRIVATE opencl_lister)
target_compile_definitions(lister_through_library PRIVATE ONLY_MAIN)
plugreg_test(peers SOURCES peers.c fixture.c LIBRARIES plugreg-opencl NEEDS ${fakes} ${listers})

if(PLUGREG_CLI)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
    plugreg_test(command SOURCES command.c fixture.c LIBRARIES plugreg-opencl PkgConfig::JANSSON
        NEEDS plugreg_cli ${fakes})
endif()
