/* The torture program's slots. */
#ifndef TESTS_TORTURE_SLOTS_H
#define TESTS_TORTURE_SLOTS_H

#include "tests/torture/torture.h"

enum place_index {
    /* Any thread writes these at any time. */
    CONTENDED,
    RECREATED,
    FIXED,
    HOOKLESS,
    /* These have a subject of their own. */
    MODELLED,
    WATCHED,
    CROWDED_FIXED,
    CROWDED_KEPT,
    PLACE_COUNT,
};

_Static_assert(PLACE_COUNT <= OWNERS_MAX, "an image has a phase for each slot");

#define CROWDED_KEPT_ID 5

struct place {
    const char *name;
    struct plugreg_slot *slot;
    uint64_t finis, reloads; /* reloads are inits on a thread of plugreg's */
    int inits_running;
};

extern struct place places[PLACE_COUNT];
extern const struct plugreg_symbol table_symbols[];
extern const struct plugreg_builtin builtins[];

/* Its init hook refuses a plugin now and then. */
enum plugreg_status place_create(struct place *place, struct plugreg_slot **slot);
/* Removes the slot RECREATED. False if that gave up on a hook. */
bool place_remove(void);
/* Calls into the plugin. Returns its version, or 0 if its slot has no hooks. */
uint64_t plugin_use(const struct plugreg_plugin *plugin);
/* 0 if the slot is empty. */
int served_id(const struct place *place);
unsigned any_timeout_ms(void);
#define MAY_WAIT_FOR_ITSELF (inside_section() ? MAY(WOULD_DEADLOCK) : 0)

#endif
