target_sources(plugreg_core PRIVATE
    admission.c
    draft.c
    filter.c
    list.c
    manifest.c
    member.c
    refusals.c
    sources.c
    view.c
    writes.c)
