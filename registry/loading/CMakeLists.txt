target_sources(plugreg_core PRIVATE
    hosts.c
    loader.c)
