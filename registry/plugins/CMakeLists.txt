target_sources(plugreg_core PRIVATE
    closing.c
    instance.c
    search.c
    unpublished.c)
