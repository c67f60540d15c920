foreach(id 1 2 3 4)
    plugreg_test_plugin(hosts-plugin-${id} SOURCES plugin.c DEFINES ID=${id})
endforeach()
foreach(name hosts-transport hosts-other-transport)
    plugreg_test_plugin(${name} SOURCES transport.c LIBRARIES plugreg
        DEFINES PLUGIN_DIR="${PROJECT_BINARY_DIR}/tests/plugins")
endforeach()

foreach(name hosts-static-transport hosts-large-static-transport)
    plugreg_test_plugin(${name} SOURCES transport.c LIBRARIES plugreg_static
        DEFINES PLUGIN_DIR="${PROJECT_BINARY_DIR}/tests/plugins")
endforeach()
target_compile_definitions(hosts-large-static-transport PRIVATE LARGE_TLS)
set(liburcu LIBURCU="${pkgcfg_lib_PLUGREG_URCU_urcu-bp}")
# The first imports liburcu's fork handlers, the second asks dlsym for them, and the third has none.
plugreg_test_plugin(hosts-urcu-with-handlers SOURCES urcu_user.c DEFINES WITH_HANDLERS
    LIBRARIES PkgConfig::PLUGREG_URCU Threads::Threads)
plugreg_test_plugin(hosts-urcu-with-wrappers SOURCES urcu_user.c DEFINES WITH_WRAPPERS ${liburcu}
    LIBRARIES PkgConfig::PLUGREG_URCU Threads::Threads ${CMAKE_DL_LIBS})
plugreg_test_plugin(hosts-urcu-alone SOURCES urcu_user.c LIBRARIES PkgConfig::PLUGREG_URCU)
plugreg_test_plugin(hosts-tls-word SOURCES tls_word.c)

add_library(hosts_fixture STATIC forking.c host.c)
plugreg_target_defaults(hosts_fixture)
target_link_libraries(hosts_fixture PUBLIC test_support)
add_dependencies(hosts_fixture hosts-plugin-1 hosts-plugin-2 hosts-plugin-3 hosts-plugin-4
    hosts-transport hosts-other-transport hosts-static-transport hosts-large-static-transport
    hosts-urcu-with-handlers hosts-urcu-with-wrappers hosts-urcu-alone hosts-tls-word)

set(names callbacks copies exit fork fork_earlier_handlers fork_handlers fork_stress static_tls stuck
    system threads unloading)
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize") # whose runtimes need libc's own functions
    list(APPEND names busy_liburcu fork_at_each_step fork_thread_exit liburcu_imports sandbox)
endif()
foreach(name IN LISTS names)
    plugreg_test(${name} LIBRARIES hosts_fixture TIMEOUT 600)
    # Unused, so dropped: plugreg and liburcu must come in with the transport's dlopen.
    target_link_options(hosts.${name} PRIVATE LINKER:--as-needed)
    set_target_properties(hosts.${name} PROPERTIES ENABLE_EXPORTS ON)
endforeach()
target_compile_definitions(hosts.copies PRIVATE NM="${CMAKE_NM}")
target_compile_definitions(hosts.fork_handlers PRIVATE ${liburcu})
# glibc counts what its per-thread cache holds as in use, which would look like a leak.
set_tests_properties(hosts.unloading PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
# Each architecture has its own code for the first, and places liburcu's locks in its own way.
foreach(test hosts.static_tls hosts.fork_thread_exit)
    if(TARGET ${test})
        set_tests_properties(${test} PROPERTIES LABELS "hosts;core")
        add_dependencies(core_tests ${test})
    endif()
endforeach()
if(TARGET hosts.fork_at_each_step)
    target_include_directories(hosts.fork_at_each_step SYSTEM PRIVATE ${PLUGREG_URCU_INCLUDE_DIRS})
endif()
