add_library(fault_injection STATIC inject.c)
plugreg_target_defaults(fault_injection)
target_link_libraries(fault_injection PRIVATE test_support)
# clang's static sanitizer runtimes call the wrappers too, before they are ready for checked code.
target_compile_options(fault_injection PRIVATE -fno-sanitize=all)
if(CMAKE_C_FLAGS MATCHES "-fsanitize=address")
    target_compile_definitions(fault_injection PRIVATE UNDER_ASAN=1)
endif()
file(STRINGS inject.c wrappers REGEX "^(WRAP|BY_HAND)\\(")
list(TRANSFORM wrappers REPLACE "^[A-Z_]+\\(([a-z_0-9]+).*" "LINKER:--wrap=\\1")
target_link_options(fault_injection INTERFACE ${wrappers})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inject.c)

# Its dependency is not on any path that the loader searches.
plugreg_test_plugin(faults-hidden SOURCES ../slots/plugins/codec.c DEFINES ID=5)
plugreg_test_plugin(faults-orphan SOURCES ../slots/plugins/wrapper.c LIBRARIES faults-hidden)
set_target_properties(faults-hidden PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(faults-orphan PROPERTIES SKIP_BUILD_RPATH ON)

foreach(name libraries params slots vendors)
    plugreg_test(${name} INTERNAL SOURCES ${name}.c walk.c LIBRARIES fault_injection TIMEOUT 600
        NEEDS codec-one codec-two codec-kept codec-wrapper tables-12 faults-orphan
            params_v1 params_v2 params_listening)
    set_target_properties(faults.${name} PROPERTIES BUILD_RPATH ${PROJECT_BINARY_DIR}/tests/plugins)
    set_tests_properties(faults.${name} PROPERTIES
        ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
endforeach()
# So that the plugins' calls reach this program's copy of the core.
set_target_properties(faults.params PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(faults.libraries PRIVATE loading_support)
add_dependencies(faults.libraries loading_plugins)

plugreg_test(arguments LIBRARIES slots_fixture)
