plugreg_test(values INTERNAL)
foreach(name changes corners declarations files hints layers names run_time scopes sections)
    plugreg_test(${name} SOURCES ${name}.c sample.c)
endforeach()
plugreg_test(no_memory INTERNAL SOURCES no_memory.c sample.c LIBRARIES fault_injection)

# Version 1 is built with no care at all; version 2 hides and drops all that it can.
foreach(version 1 2)
    plugreg_test_plugin(params_v${version} SOURCES plugins/versioned.c plugins/versioned_cxx.cpp
        DEFINES VERSION=${version} LIBRARIES plugreg)
    # Or a sanitizer's clean-ups would import C++'s runtime, which keeps a library mapped.
    target_compile_options(params_v${version} PRIVATE -fno-exceptions)
    target_link_options(params_v${version} PRIVATE LINKER:--as-needed)
endforeach()
target_compile_options(params_v2 PRIVATE -fvisibility=hidden -ffunction-sections -fdata-sections)
target_link_options(params_v2 PRIVATE
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugins/versioned.map)
plugreg_test(libraries SOURCES libraries.c sample.c NEEDS params_v1 params_v2)

plugreg_test_plugin(params_listening SOURCES plugins/listening.c LIBRARIES plugreg)
plugreg_test_plugin(params_provider SOURCES plugins/provider.c LIBRARIES plugreg)
foreach(name following foreign_scopes hosts listeners plans prepared shortage stamp)
    plugreg_test(${name} SOURCES ${name}.c sample.c scenarios.c
        NEEDS params_v1 params_v2 params_listening params_provider TIMEOUT 600)
    set_target_properties(params.${name} PROPERTIES ENABLE_EXPORTS ON)
endforeach()

plugreg_test(example LIBRARIES ofi_params)
if(PLUGREG_CLI)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
    plugreg_test_plugin(params_rogue DEFINES VERSION=1 LIBRARIES plugreg
        SOURCES plugins/versioned.c plugins/versioned_cxx.cpp ../probe/rogue.c)
    plugreg_test(command LIBRARIES PkgConfig::JANSSON
        NEEDS plugreg_cli ofi_params params_v1 params_v2 params_rogue probe_rogue)
endif()
