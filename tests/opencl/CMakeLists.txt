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
if(PLUGREG_CLI)
    plugreg_test(command SOURCES command.c fixture.c LIBRARIES plugreg-opencl
        NEEDS plugreg_cli ${fakes})
endif()
