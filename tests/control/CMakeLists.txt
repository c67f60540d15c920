foreach(id 1 2 3)
    plugreg_test_plugin(control-${id} SOURCES plugin.c DEFINES ID=${id})
endforeach()
plugreg_test_plugin(control-waiting SOURCES plugin.c DEFINES ID=4 WAITS_IN_CONSTRUCTOR)

set(usual PREFIX="TT_" SLOT="codec")
plugreg_test_plugin(control-transport SOURCES transport.c LIBRARIES plugreg DEFINES ${usual})
plugreg_test_plugin(control-twin SOURCES transport.c LIBRARIES plugreg DEFINES ${usual})
plugreg_test_plugin(control-archive SOURCES transport.c LIBRARIES plugreg_static DEFINES ${usual})
plugreg_test_plugin(control-other SOURCES transport.c LIBRARIES plugreg
    DEFINES PREFIX="OT_" SLOT="tuner")

add_executable(control_job job.c)
plugreg_target_defaults(control_job)
target_link_libraries(control_job PRIVATE ${CMAKE_DL_LIBS})

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
add_library(control_fixture STATIC fixture.c)
plugreg_target_defaults(control_fixture)
target_link_libraries(control_fixture PUBLIC test_support PkgConfig::JANSSON)
add_dependencies(control_fixture plugreg_cli control_job control-1 control-2 control-3
    control-waiting control-transport control-twin control-archive control-other)

foreach(name changing)
    plugreg_test(${name} LIBRARIES control_fixture)
endforeach()
