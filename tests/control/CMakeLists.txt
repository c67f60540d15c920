foreach(id 1 2 3)
    plugreg_test_plugin(control-${id} SOURCES plugin.c DEFINES ID=${id})
endforeach()
plugreg_test_plugin(control-waiting SOURCES plugin.c DEFINES ID=4 WAITS_IN_CONSTRUCTOR)
# A copy of this one is edited to find its neighbour, and stays mapped for needing it.
plugreg_test_plugin(control-neighbour SOURCES plugin.c DEFINES ID=0)
plugreg_test_plugin(control-dependent SOURCES plugin.c DEFINES ID=5
    LIBRARIES -Wl,--no-as-needed control-neighbour -Wl,-z,nodelete)
set_target_properties(control-dependent PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

set(usual PREFIX="TT_" SLOT="codec")
plugreg_test_plugin(control-transport SOURCES transport.c LIBRARIES plugreg DEFINES ${usual})
plugreg_test_plugin(control-twin SOURCES transport.c LIBRARIES plugreg DEFINES ${usual})
plugreg_test_plugin(control-archive SOURCES transport.c LIBRARIES plugreg_static DEFINES ${usual})
plugreg_test_plugin(control-other SOURCES transport.c LIBRARIES plugreg
    DEFINES PREFIX="OT_" SLOT="tuner")

add_executable(control_job job.c)
plugreg_target_defaults(control_job)
target_link_libraries(control_job PRIVATE test_support)
plugreg_test_plugin(control-interrupter SOURCES interrupter.c)

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_library(control_fixture STATIC fixture.c)
plugreg_target_defaults(control_fixture)
target_link_libraries(control_fixture PUBLIC test_support PkgConfig::JANSSON)
add_dependencies(control_fixture plugreg_cli control_job control-1 control-2 control-3
    control-waiting control-dependent control-transport control-twin control-archive control-other
    control-interrupter)

foreach(name changing forks processes rollback showing)
    plugreg_test(${name} LIBRARIES control_fixture)
endforeach()
plugreg_test(clients INTERNAL LIBRARIES control_fixture)
plugreg_test(faults INTERNAL LIBRARIES control_fixture fault_injection)
if(PLUGREG_MPI)
    plugreg_test(nodes SOURCES nodes.c ../mpi/launch.c LIBRARIES control_fixture)
endif()
