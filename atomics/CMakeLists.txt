target_sources(plugreg_core PRIVATE
    cancellation.c
    exit.c
    first_use.c
    fork.c
    grace.c
    name_table.c
    pins.c
    reclaimer.c
    sections.c
    worker.c
    writer_lock.c)
