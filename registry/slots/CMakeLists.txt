target_sources(plugreg_core PRIVATE
    bind.c
    choice.c
    commit.c
    comparing.c
    config.c
    find.c
    following.c
    listing.c
    load.c
    memory.c
    plugin.c
    slot.c
    tenures.c
    unload.c
    watching.c)
