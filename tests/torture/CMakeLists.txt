plugreg_test_plugin(torture-1 SOURCES plugin.c DEFINES ID=1)
plugreg_test_plugin(torture-2 SOURCES plugin.c DEFINES ID=2)
plugreg_test_plugin(torture-kept SOURCES plugin.c DEFINES ID=3 STAYS_MAPPED)
plugreg_test_plugin(torture-tuned SOURCES plugin.c DEFINES ID=4 WITH_PARAMS LIBRARIES plugreg)
plugreg_test_plugin(torture-kept-once SOURCES plugin.c DEFINES ID=5 STAYS_MAPPED)

plugreg_test(run TIMEOUT 400
    SOURCES main.c checks.c files.c holding.c lives.c pauses.c schedule.c terms.c
        slots.c slot_reads.c slot_writes.c slot_crowd.c slot_model.c slot_watching.c
        registries.c vendors.c param_reads.c param_writes.c
    NEEDS torture-1 torture-2 torture-kept torture-kept-once torture-tuned)
