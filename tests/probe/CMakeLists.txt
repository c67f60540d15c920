plugreg_test_plugin(probe_plain SOURCES plain.c LIBRARIES -Wl,--no-as-needed m)
plugreg_test_plugin(probe_resident SOURCES plain.c LIBRARIES -Wl,-z,nodelete)
plugreg_test_plugin(probe_rogue SOURCES rogue.c)
plugreg_test_plugin(probe_brief SOURCES rogue.c DEFINES UNLOADABLE)
plugreg_test(library NEEDS plugreg_cli probe_plain probe_resident probe_rogue probe_brief)

# The command as a build without adapters makes it.
get_target_property(sources plugreg_cli BARE_SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
add_executable(plugreg_bare ${sources})
plugreg_target_defaults(plugreg_bare)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(plugreg_bare PRIVATE plugreg PkgConfig::JANSSON)
plugreg_test(left_out NEEDS plugreg_bare)
