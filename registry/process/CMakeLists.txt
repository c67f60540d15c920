target_sources(plugreg_core PRIVATE
    environment.c
    exit.c
    fork.c
    gate.c
    grace.c
    held_locks.c
    liburcu_fork.c
    liburcu_hooks.c
    liburcu_parts.c
    log.c
    observer.c
    other_copies.c
    period.c
    reclaimer.c
    worker.c
    writer_lock.c)
