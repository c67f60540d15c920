target_sources(plugreg_core PRIVATE
    cancellation.c
    descriptor.c
    log_line.c
    object.c
    path.c
    pool.c
    private_folder.c
    status.c
    text.c
    threads.c
    whole_file.c)
