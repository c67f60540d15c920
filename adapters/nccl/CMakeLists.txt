add_library(plugreg-nccl SHARED
    acquire.c
    adapter.c
    candidate.c
    choice.c
    default_kinds.c
    exclusive.c
    inline_calls.c
    load.c
    open.c
    plan.c
    plugin.c
    tables.c)
plugreg_public_library(plugreg-nccl "NCCL's and RCCL's plugin rules for plugreg")

add_subdirectory(profiler)
