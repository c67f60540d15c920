/* A slot's plugin: an instance, with the table that was found in its library. */
#ifndef REGISTRY_SLOTS_PLUGIN_H
#define REGISTRY_SLOTS_PLUGIN_H

#include "registry/slots/slot.h"

struct plugreg_plugin {
    _Alignas(64) struct plugreg_plugin_head_ head;
    struct plugreg_slot *slot;
    const struct plugreg_builtin *builtin; /* in the config; NULL for a library */
    struct plugreg_export exports[2];      /* its table, and an adapter's companion */
    /* Copies, since a listing may come while the library is being closed. */
    struct plugin_texts {
        const char *path, *build_id;
        const char *name; /* what to load to get its file again; may be NULL */
    } * texts;
    struct plugreg_plugin *outgoing; /* under the lock: what its init has asked for, and pinned */

    /* Under the writer lock. The slot has a use of it, and so has each load or prepare. */
    _Alignas(64) struct instance instance;
    size_t prepares;             /* the uses that a host has prepared, and may commit or discard */
    struct attachment *join;     /* of its parameters, as a host's last prepare planned it */
    size_t holds;                /* from plugreg_slot_hold; see atomics/pins.h */
    struct tenure *spare_tenure; /* memory for its next tenure (tenures.h) */
    uint64_t asked_as;   /* the served_hash of the name that it was last prepared by, or 0 */
    uint64_t chosen_by;  /* the value_hash of the variable that it was last prepared by, or 0 */
    bool served_last;    /* it served last, and the slot has been empty since */
    bool outlasts_holds; /* see struct plugreg_slot_extras */
    bool has_left;       /* it has been replaced or unloaded at some time */
    bool is_pending;     /* a conditional load has started it, and is about to commit */
    _Alignas(64) char own_table[];
};

static inline struct plugreg_plugin *plugin_of(const struct instance *instance)
{
    return (struct plugreg_plugin *)((uintptr_t)instance -
                                     offsetof(struct plugreg_plugin, instance));
}

static inline struct slot_config *plugin_config(const struct plugreg_plugin *plugin)
{
    return plugin->instance.spec;
}

/*
 * Binds and initialises a built-in, or a library, which it takes over and which was opened as
 * `name`. *result has one more use; it may be one that the slot has already, since an image is
 * not initialised twice. It is NULL if the load's condition no longer holds.
 */
enum plugreg_status plugin_prepare(const struct load *load, struct plugreg_library *library,
                                   const char *name, const struct plugreg_builtin *builtin,
                                   struct plugreg_plugin **result, char **why);

bool is_plugin(const struct instance *instance);

/* Opens a file for the slot: as a private copy of its own, if the slot is live. */
enum plugreg_status plugin_open(const struct plugreg *registry, const struct slot_config *config,
                                const char *name, struct plugreg_library **library, char **why);

/* bind.c. Finds the plugin's table, and runs no hook. */
enum plugreg_status plugin_bind(struct plugreg_plugin *plugin, char **why);

#endif
