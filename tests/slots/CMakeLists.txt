plugreg_test_plugin(codec-one SOURCES plugins/codec.c DEFINES ID=1 WITH_FLUSH)
plugreg_test_plugin(codec-two SOURCES plugins/codec.c DEFINES ID=2)
plugreg_test_plugin(codec-kept SOURCES plugins/codec.c DEFINES ID=3 STAYS_MAPPED)
plugreg_test_plugin(codec-base SOURCES plugins/codec.c DEFINES ID=4)
plugreg_test_plugin(codec-wrapper SOURCES plugins/wrapper.c LIBRARIES codec-base)
plugreg_test_plugin(tables-1 SOURCES plugins/tables.c DEFINES VERSIONS=1)
plugreg_test_plugin(tables-12 SOURCES plugins/tables.c DEFINES VERSIONS=3)
plugreg_test_plugin(tables-23 SOURCES plugins/tables.c DEFINES VERSIONS=6)

add_library(slots_fixture STATIC fixture.c)
plugreg_target_defaults(slots_fixture)
target_link_libraries(slots_fixture PUBLIC test_support plugreg)
add_dependencies(slots_fixture
    codec-one codec-two codec-kept codec-wrapper tables-1 tables-12 tables-23)

foreach(name binding choosing fibres holds hooks lifetime names swapping threads watching)
    plugreg_test(${name} LIBRARIES slots_fixture)
endforeach()
set_target_properties(slots.binding PROPERTIES ENABLE_EXPORTS ON)
set_target_properties(slots.choosing PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/tests/plugins)

plugreg_test(blas LIBRARIES slots_fixture)
target_compile_definitions(slots.blas PRIVATE SYSTEM_LIBDIR="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
plugreg_test(leaks LIBRARIES slots_fixture TIMEOUT 600)
