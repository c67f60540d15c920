target_sources(plugreg_core PRIVATE
    cancellation.c
    log_line.c
    path.c
    pool.c
    status.c
    text.c
    whole_file.c)
