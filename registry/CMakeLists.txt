target_sources(plugreg_core PRIVATE
    backlog.c
    log.c
    registry.c
    status.c
    text.c
    turn.c)

add_subdirectory(loading)
add_subdirectory(slots)
add_subdirectory(watch)
add_subdirectory(vendors)
add_subdirectory(params)
