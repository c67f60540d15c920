target_sources(plugreg_core PRIVATE
    address.c
    change.c
    connections.c
    control.c
    history.c
    journal.c
    listener.c
    registries.c
    request.c
    session.c
    show.c
    step.c
    wire.c)
