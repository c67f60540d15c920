plugreg_test_plugin(probe_plain SOURCES plain.c LIBRARIES -Wl,--no-as-needed m)
plugreg_test_plugin(probe_resident SOURCES plain.c LIBRARIES -Wl,-z,nodelete)
plugreg_test_plugin(probe_rogue SOURCES rogue.c)
plugreg_test(library NEEDS plugreg_cli probe_plain probe_resident probe_rogue)
