/*
 * Callees are the libraries whose checks, listeners and environment callbacks are about to be
 * called. This keeps them mapped, since a host may dlclose one that has attached a set to someone
 * else's registry.
 */
#ifndef REGISTRY_PARAMS_CALLEES_H
#define REGISTRY_PARAMS_CALLEES_H

#include "registry/params/change.h"

struct listener {
    struct retired_memory retired;
    struct list_link link;
    plugreg_param_listener *call;
    void *user;
    struct host host;
    bool is_stopped;
};

struct callees {
    /*
     * What needs no holding, since the caller keeps it mapped: this registry's hosts, and this
     * library. With no registry, nothing is held.
     */
    const struct plugreg *registry;
    const struct plugreg_library *library;

    struct callee {
        struct hold hold;
        bool is_present;
    } * at;
    size_t count, held;          /* those that are noted; the first so many, which are held */
    const struct callees *outer; /* this thread's enclosing ones; set once this holds any */
};

/*
 * Holding may wait for a destructor, which may wait for a grace period. So a caller notes what it
 * will need in a short section, and holds that before it opens the section that does the work.
 * A note is false if memory ran out; then callees_may_call tries again.
 */

/* Notes the environment callbacks of the sets whose prefix `name` has; of all, if it is NULL. */
bool callees_note_sources(struct callees *callees, const char *name, const struct set *besides);
bool callees_note_checks(struct callees *callees, const struct set *set);
void callees_hold_noted(struct callees *callees);

/* Both steps, for the sets whose files `set` reads. */
void callees_hold_hosts_of(struct callees *callees, const struct set *set);

/*
 * Holds all that a change may call. A change calls this before it enters any gate, since holding
 * may wait for a destructor that waits at one of them. It calls it again inside the registry's
 * gate, for the sets that came meanwhile.
 */
enum plugreg_status callees_hold_all(struct callees *callees, const struct planner *planner,
                                     char **why);

/* Before each call: false if the library is gone. It holds a library that is not held yet. */
bool callees_may_call(struct callees *callees, struct host host);

/* The same for a set's environment callback, before anything that may call it. In a section. */
bool callees_may_ask(struct callees *callees, const struct set *set);

void callees_release(const struct callees *callees);

#endif
