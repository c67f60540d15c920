target_sources(plugreg_core PRIVATE
    notify.c
    route.c
    watcher.c)
