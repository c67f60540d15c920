# nccl_plugin(NAME TABLES symbols... [DEFINES ...] [LIBRARIES ...]): PLUGIN("nccl_NAME")
function(nccl_plugin name)
    cmake_parse_arguments(ARG "" "" "TABLES;DEFINES;LIBRARIES" ${ARGN})
    list(TRANSFORM ARG_TABLES REPLACE ".+" "TABLE(nccl\\0)\n")
    string(JOIN "" tables ${ARG_TABLES})
    set(header ${CMAKE_CURRENT_BINARY_DIR}/${name}_tables.h)
    file(CONFIGURE OUTPUT ${header} CONTENT "${tables}")
    plugreg_test_plugin(nccl_${name} SOURCES plugins/plugin.c LIBRARIES ${ARG_LIBRARIES}
        DEFINES NAME="${name}" SYMBOLS="${header}" ${ARG_DEFINES})
    add_dependencies(nccl_plugins nccl_${name})
endfunction()

add_custom_target(nccl_plugins)
nccl_plugin(alpha TABLES NetPlugin_v12)
nccl_plugin(beta TABLES NetPlugin_v8 NetPlugin_v10 NetPlugin_v13 CollNetPlugin_v7 DEFINES LOUD_INIT)
nccl_plugin(old TABLES NetPlugin_v4 NetPlugin_v5)
nccl_plugin(sick TABLES NetPlugin_v12 DEFINES BAD_INIT)
nccl_plugin(bare TABLES NetPlugin_v12 DEFINES NO_DEVICES)
nccl_plugin(big TABLES NetPlugin_v12 DEFINES BIG)
target_compile_options(nccl_big PRIVATE -fno-sanitize=all)
nccl_plugin(tuner TABLES TunerPlugin_v2)
nccl_plugin(gin TABLES GinPlugin_v13)
set(every_kind NetPlugin_v12 GinPlugin_v14 RmaPlugin_v13 TunerPlugin_v6 Profiler_v1 EnvPlugin_v2)
nccl_plugin(all TABLES ${every_kind})
nccl_plugin(next TABLES ${every_kind})

# Its dependency has its name in it, as libfabric's plugins do, and is not on its search path.
plugreg_test_plugin(nccl_needy_fabric SOURCES plugins/fabric.c)
nccl_plugin(needy TABLES NetPlugin_v12 DEFINES DEPENDENT LIBRARIES nccl_needy_fabric)
set_target_properties(nccl_needy PROPERTIES SKIP_BUILD_RPATH ON)

plugreg_test_plugin(nccl_wrapper SOURCES plugins/wrapper.c LIBRARIES -Wl,--no-as-needed nccl_wrapped)
nccl_plugin(wrapped TABLES NetPlugin_v12)
plugreg_test_plugin(nccl_putenv SOURCES plugins/untidy.c DEFINES PUTENV)
plugreg_test_plugin(nccl_key SOURCES plugins/untidy.c)
plugreg_test_plugin(nccl_threaded SOURCES plugins/threaded.c)
plugreg_test_plugin(nccl_hooks SOURCES plugins/hooks.c)
add_dependencies(nccl_plugins nccl_hooks nccl_wrapper nccl_putenv nccl_key nccl_threaded)

# Each test installs plugins in a working folder of its own, which is on the search path.
foreach(name names choice borrowing destroy exclusive live passing_failures porting races reports
        process)
    plugreg_test(${name} SOURCES ${name}.c host.c LIBRARIES plugreg-nccl NEEDS nccl_plugins)
    set_target_properties(nccl.${name} PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH /proc/self/cwd)
endforeach()

plugreg_test(example NEEDS nccl-loader nccl-settings)
if(PLUGREG_CLI)
    plugreg_test(probe NEEDS plugreg_cli nccl_plugins probe_rogue)
endif()

add_subdirectory(profiler)
