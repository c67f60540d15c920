foreach(build 1 2)
    plugreg_test_plugin(watch-tuned-${build} SOURCES plugins/tuned.c DEFINES ID=${build}
        LIBRARIES plugreg)
endforeach()

# Its dependency is found only beside it.
plugreg_test_plugin(watch-needed SOURCES ../slots/plugins/codec.c DEFINES ID=6)
plugreg_test_plugin(watch-needy SOURCES ../slots/plugins/wrapper.c LIBRARIES watch-needed)
set_target_properties(watch-needy PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

# One program, so that all of its waits for the timer overlap.
plugreg_test(scenarios
    SOURCES main.c fixture.c kernel.c content.c deployments.c environment.c retries.c settings.c
        threads.c
    LIBRARIES slots_fixture NEEDS watch-tuned-1 watch-tuned-2 watch-needy TIMEOUT 600)
# A bare name is searched for in these folders of each scenario's own.
set_target_properties(watch.scenarios PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH "first;second")
