target_sources(plugreg_core PRIVATE
    backlog.c
    exit.c
    first_use.c
    fork.c
    grace.c
    log.c
    reclaimer.c
    turn.c
    worker.c
    writer_lock.c)
