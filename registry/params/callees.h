/*
 * The libraries whose checks, listeners and environment callbacks a change may call. It keeps them
 * mapped, since a host may dlclose one that has attached a set to someone else's registry.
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
    const struct planner *planner;
    struct callee {
        struct hold hold;
        bool is_present;
    } * at;
    size_t count;
};

/* Before the gates, since holding may wait for a destructor that waits at one of them. */
enum plugreg_status callees_hold_all(struct callees *callees, char **why);

/* Before each call: false if the library is gone. It holds one that has come since. */
bool callees_may_call(struct callees *callees, struct host host);

void callees_release(const struct callees *callees);

#endif
