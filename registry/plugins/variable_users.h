/*
 * What a change of parameters asks of the live slots that choose their plugin by a variable. Slots
 * lie above parameters, so they put this table into the registry. Call it without the lock.
 */
#ifndef REGISTRY_PLUGINS_VARIABLE_USERS_H
#define REGISTRY_PLUGINS_VARIABLE_USERS_H

#include <plugreg/adapter.h>
#include <plugreg/params.h>

/* A list of the swaps that an update brings. NULL is the empty one. */
struct planned_swap;

struct variable_users {
    /* Whether `name` is such a slot's variable, or an alias of it. */
    bool (*include)(const struct plugreg *registry, const char *name);

    /*
     * Adds to *swaps what the slots would load if `name` had `text`, which is NULL for unset. A
     * slot that is in the list already stays as it is there.
     */
    enum plugreg_status (*prepare)(const struct plugreg *registry, const char *name,
                                   const char *text, struct planned_swap **swaps, char **why);
    /* Visits the plugin that each slot of the variable `name` is to serve. */
    void (*preview)(const struct planned_swap *swaps, const char *name,
                    plugreg_plugin_visitor *visit, void *user);
    /* Comes once the assignments are published. The list is still to be discarded. */
    enum plugreg_status (*commit)(const struct plugreg *registry,
                                  const struct plugreg_assignment *assignments, size_t count,
                                  struct planned_swap *swaps, char **why);
    void (*discard)(struct planned_swap *swaps);

    /* The second comes only if the reload was published. It logs each slot's failure. */
    void (*before_reload)(struct plugreg *registry);
    enum plugreg_status (*after_reload)(struct plugreg *registry, bool by_watch);
};

#endif
