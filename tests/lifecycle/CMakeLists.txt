plugreg_test_plugin(life-plain SOURCES plugins/plugin.c)
plugreg_test_plugin(life-kept SOURCES plugins/plugin.c)
target_link_options(life-kept PRIVATE LINKER:-z,nodelete)
plugreg_test_plugin(life-big SOURCES plugins/plugin.c DEFINES BIG)
target_compile_options(life-big PRIVATE -fno-sanitize=all)
plugreg_test_plugin(life-tls SOURCES plugins/plugin.c DEFINES STATIC_TLS)
plugreg_test_plugin(life-hooks SOURCES plugins/hooks.c)


# It does not link the library, since some of the tests have the core's objects instead.
add_library(lifecycle_fixture STATIC fixture.c)
plugreg_target_defaults(lifecycle_fixture)
target_link_libraries(lifecycle_fixture PUBLIC test_support)
add_dependencies(lifecycle_fixture life-plain life-kept life-big life-tls life-hooks )

function(lifecycle_test name)
    plugreg_test(${name} LIBRARIES lifecycle_fixture ${ARGN} TIMEOUT 600)
    set_target_properties(lifecycle.${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

foreach(name at_exit destroy first_use following gate hook_libraries isolation misuse opened_early
        outgoing passing_failures remove rollback tenures)
    lifecycle_test(${name})
endforeach()
lifecycle_test(before_commit INTERNAL)
target_link_options(lifecycle.before_commit PRIVATE LINKER:--wrap=params_join)
lifecycle_test(loader_lock INTERNAL)
lifecycle_test(reloaded_host INTERNAL)
target_link_options(lifecycle.reloaded_host PRIVATE LINKER:--wrap=dlopen)

# The one program that outlasts PLUGREG_HOOK_WAIT_MS. It is too slow to run again as a core test.
set(core_folders "")
lifecycle_test(patience)
if(PLUGREG_NCCL)
    target_sources(lifecycle.patience PRIVATE ../nccl/host.c ../nccl/patience.c)
    target_compile_definitions(lifecycle.patience PRIVATE WITH_NCCL)
    target_link_libraries(lifecycle.patience PRIVATE plugreg-nccl)
    add_dependencies(lifecycle.patience nccl_plugins)
endif()
