/* A plugin's life: bound, initialised, used, retired, closed. */
#ifndef REGISTRY_SLOTS_PLUGIN_H
#define REGISTRY_SLOTS_PLUGIN_H

#include "registry/slots/slot.h"

struct plugreg_plugin {
    _Alignas(64) struct plugreg_plugin_head_ head;
    struct plugreg_slot *slot;
    struct slot_config *config;
    struct plugreg_library *library;       /* or */
    const struct plugreg_builtin *builtin; /* in the config */
    char *name;                            /* what to load to get its file again; may be NULL */
    int version;
    /* Copies of the library's, for listings, which may come while it is being closed. */
    char *path, *build_id;

    /* Under the writer lock. */
    _Alignas(64) struct retired retired;
    struct cds_list_head link;
    size_t uses;  /* the slot's, and one for each prepare; the last retires it */
    size_t holds; /* all share one pin; atomic, and changed to or from 0 only under the lock */
    bool was_published;
    bool has_joined;             /* it keeps its library's parameters attached, while it has uses */
    struct plugreg_plugin *twin; /* lost a race to initialise the same image; closed with us */

    _Alignas(64) char own_table[];
};

/*
 * Binds and initialises a built-in, or a library, which it closes on failure. *result has one use.
 * It may be one that the slot has already, since an image is not initialised twice.
 */
enum plugreg_status plugin_prepare(const struct load *load, struct plugreg_library *library,
                                   const char *name, const struct plugreg_builtin *builtin,
                                   struct plugreg_plugin **result, char **why);

/* Ends one use. True if that was the last, and the plugin is now retired. */
bool plugin_drop_locked(struct plugreg_plugin *plugin);

/* Sets the table and the version from the plugin's library. */
enum plugreg_status plugin_bind(struct plugreg_plugin *plugin, char **why);

/* Passes on a hook's failure as `status`, naming the file. Frees `reason`, which may be NULL. */
enum plugreg_status plugin_fail_hook(const struct plugreg_plugin *plugin, const char *what,
                                     enum plugreg_status status, enum plugreg_status hook_status,
                                     char *reason, char **why);

#endif
