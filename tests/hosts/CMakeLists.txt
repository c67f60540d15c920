foreach(id 1 2 3 4)
    plugreg_test_plugin(hosts-plugin-${id} SOURCES plugin.c DEFINES ID=${id})
endforeach()
foreach(name hosts-transport hosts-other-transport)
    plugreg_test_plugin(${name} SOURCES transport.c LIBRARIES plugreg
        DEFINES PLUGIN_DIR="${PROJECT_BINARY_DIR}/tests/plugins")
endforeach()

add_library(hosts_fixture STATIC forking.c host.c)
plugreg_target_defaults(hosts_fixture)
target_link_libraries(hosts_fixture PUBLIC test_support)
add_dependencies(hosts_fixture hosts-plugin-1 hosts-plugin-2 hosts-plugin-3 hosts-plugin-4
    hosts-transport hosts-other-transport)

foreach(name callbacks exit fork fork_handlers stuck system threads unloading)
    plugreg_test(${name} LIBRARIES hosts_fixture TIMEOUT 600)
    # Unused, so dropped: plugreg and liburcu must come in with the transport's dlopen.
    target_link_options(hosts.${name} PRIVATE LINKER:--as-needed)
    set_target_properties(hosts.${name} PROPERTIES ENABLE_EXPORTS ON)
endforeach()
# glibc counts what its per-thread cache holds as in use, which would look like a leak.
set_tests_properties(hosts.unloading PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
