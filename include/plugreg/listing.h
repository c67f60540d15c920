/* A snapshot of what a registry has loaded, for diagnostics. */
#ifndef PLUGREG_LISTING_H
#define PLUGREG_LISTING_H

#include <plugreg/registry.h>

#include <stdio.h>

PLUGREG_BEGIN_DECLS

enum plugreg_state {
    PLUGREG_STATE_EMPTY,    /* a slot with no plugin */
    PLUGREG_STATE_SERVING,  /* a slot's published plugin */
    PLUGREG_STATE_PREPARED, /* not committed yet */
    PLUGREG_STATE_RETIRED,  /* replaced or unloaded, and not closed yet */
    PLUGREG_STATE_KEPT,     /* closed but still mapped; these belong to the process, not a slot */
};

/* No string is NULL: one that does not apply is "". */
struct plugreg_item {
    const struct plugreg_item *next;
    enum plugreg_state state;
    const char *slot;
    const char *path;
    const char *build_id;
    int version;
    unsigned long pins;
    const char *reason; /* what a retired plugin waits for; otherwise why the file stays mapped */
};

/* Lists the slots in order of creation, each with its plugins, and then what was kept. */
PLUGREG_API enum plugreg_status plugreg_list(struct plugreg *registry,
                                             const struct plugreg_item **items, char **why);
PLUGREG_API void plugreg_list_free(const struct plugreg_item *items);

/* Prints a line for each item. */
PLUGREG_API void plugreg_list_print(const struct plugreg_item *items, FILE *stream);

PLUGREG_END_DECLS

#endif
