target_sources(plugreg_core PRIVATE
    address.c
    change.c
    connections.c
    control.c
    fork_mark.c
    history.c
    journal.c
    last_thread.c
    listener.c
    registries.c
    request.c
    session.c
    show.c
    step.c
    wire.c)
