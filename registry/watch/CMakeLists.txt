target_sources(plugreg_core PRIVATE
    digest.c
    file_state.c
    look.c
    notify.c
    route.c
    watcher.c)
