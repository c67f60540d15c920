/* The slot that transport.c fills. */
#ifndef TESTS_MPI_TRANSPORT_H
#define TESTS_MPI_TRANSPORT_H

#include <plugreg/slot.h>

struct transport {
    int (*version)(void);
    int64_t (*channels)(void);
    int64_t (*protocol)(void);
};

static const struct plugreg_symbol transport_symbols[] = {
    PLUGREG_SYMBOL(struct transport, version, "transport_version"),
    PLUGREG_SYMBOL(struct transport, channels, "transport_channels"),
    PLUGREG_SYMBOL(struct transport, protocol, "transport_protocol"),
    PLUGREG_SYMBOLS_END,
};

static const struct plugreg_slot_spec transport_spec = {
    .size = sizeof transport_spec,
    .name = "net",
    .symbols = transport_symbols,
    .table_size = sizeof(struct transport),
    .live = true,
};

/* Only for a thread that is also the slot's one writer. */
static inline const struct transport *transport_in(const struct plugreg_slot *slot)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct transport *transport = plugreg_slot_table(slot, guard);
    plugreg_read_end(guard);
    return transport;
}

#endif
