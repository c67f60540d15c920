target_sources(plugreg_core PRIVATE
    cancellation.c
    path.c
    pool.c
    status.c
    text.c)
