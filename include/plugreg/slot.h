/*
 * Slots: a named place for one plugin. Reads take no lock. Writes may come from any thread, also
 * inside a read section; they do not wait for readers, and one that fails leaves the published
 * plugin serving.
 */
#ifndef PLUGREG_SLOT_H
#define PLUGREG_SLOT_H

#include <plugreg/registry.h>
#include <plugreg/slot_spec.h>

#include <string.h>

PLUGREG_BEGIN_DECLS

/* A slot never moves, and its pointer is valid until its registry is destroyed. */
struct plugreg_slot;

struct plugreg_slot_head_ {
    const void *table; /* the plugin's, repeated here to save a load on every call */
    struct plugreg_plugin *plugin;
};

#define PLUGREG_SLOT_HEAD_(slot) PLUGREG_CAST_(const struct plugreg_slot_head_ *, slot)

/* Reading. Each acquire pairs with the release in registry/slots/commit.c. */

/* The table, valid until the section ends; NULL if the slot is empty. */
PLUGREG_INLINE const void *plugreg_slot_table(const struct plugreg_slot *slot,
                                              struct plugreg_guard guard)
{
    (void)guard;
    return __atomic_load_n(&PLUGREG_SLOT_HEAD_(slot)->table, __ATOMIC_ACQUIRE);
}

/*
 * The plugin, valid until the section ends; NULL if the slot is empty. Take a table and a context
 * that must match from one such plugin: two reads of a slot can fall on either side of a swap.
 */
PLUGREG_INLINE struct plugreg_plugin *plugreg_slot_plugin(const struct plugreg_slot *slot,
                                                          struct plugreg_guard guard)
{
    (void)guard;
    return __atomic_load_n(&PLUGREG_SLOT_HEAD_(slot)->plugin, __ATOMIC_ACQUIRE);
}

PLUGREG_COLD_ PLUGREG_API struct plugreg_plugin *
plugreg_slot_pin_slow_(const struct plugreg_slot *slot);

/* For a caller that is in a section. */
PLUGREG_INLINE struct plugreg_plugin *plugreg_slot_pin_in_(const struct plugreg_slot *slot,
                                                           struct plugreg_guard guard)
{
    struct plugreg_plugin *plugin = plugreg_slot_plugin(slot, guard);
    if (PLUGREG_LIKELY_(plugin))
        plugreg_plugin_pin(plugin);
    return plugin;
}

/* The plugin, valid until plugreg_plugin_unpin; NULL if the slot is empty. */
PLUGREG_INLINE struct plugreg_plugin *plugreg_slot_pin(const struct plugreg_slot *slot)
{
    struct plugreg_guard guard = {plugreg_read_counter_()};
    if (!PLUGREG_LIKELY_(guard.counter_))
        return plugreg_slot_pin_slow_(slot);
    unsigned long before = plugreg_read_enter_(guard.counter_);
    struct plugreg_plugin *plugin = plugreg_slot_pin_in_(slot, guard);
    plugreg_read_leave_(guard.counter_, before);
    return plugin;
}

/* Finds a slot by the first `length` bytes of `name`; NULL if absent. */
PLUGREG_API struct plugreg_slot *plugreg_slot_find_n(const struct plugreg *registry,
                                                     const char *name, size_t length);

PLUGREG_INLINE struct plugreg_slot *plugreg_slot_find(const struct plugreg *registry,
                                                      const char *name)
{
    return name ? plugreg_slot_find_n(registry, name, strlen(name)) : PLUGREG_NULL_;
}

PLUGREG_API const char *plugreg_slot_name(const struct plugreg_slot *slot);

/* Making and removing. */

PLUGREG_API enum plugreg_status plugreg_slot_create_from(const void *caller,
                                                         struct plugreg *registry,
                                                         const struct plugreg_slot_spec *spec,
                                                         struct plugreg_slot **slot, char **why);

/* Makes an empty slot. Its bare names are searched as this caller's own dlopen would search. */
PLUGREG_INLINE enum plugreg_status plugreg_slot_create(struct plugreg *registry,
                                                       const struct plugreg_slot_spec *spec,
                                                       struct plugreg_slot **slot, char **why)
{
    return plugreg_slot_create_from(plugreg_here(), registry, spec, slot, why);
}

/*
 * Unloads the slot and frees its name. Its pointer reads as an empty slot from then on, until a
 * slot of the same name is created, which gets the same pointer. NULL is ignored.
 *
 * After PLUGREG_OK, only the finis of its plugins may be running or start. If any other hook
 * is running on another thread, this waits up to PLUGREG_HOOK_WAIT_MS for it. A failure says that
 * it still is, or that the caller is in the slot's own `published` or `retired` hook; the slot is
 * removed all the same, and another call waits again.
 */
PLUGREG_API enum plugreg_status plugreg_slot_remove(struct plugreg_slot *slot);

/* Loading. */

/*
 * Loads `name`, or swaps to it in a live slot. The name is a built-in's, a path, a library's file
 * name, a short name for the slot's prefixes, or PLUGREG_HOST_PROGRAM. NULL means the default
 * choice: the variable, else the candidates, then the built-ins. When a plugin that was named here
 * or in the variable fails, the call logs and returns that failure, even if a later name or a
 * built-in then fills an empty slot. Nothing is tried after a failure that may pass.
 */
PLUGREG_API enum plugreg_status plugreg_slot_load(struct plugreg_slot *slot, const char *name,
                                                  char **why);

/*
 * First use: loads the default choice unless the slot is occupied, which it tells without a lock.
 * Threads that arrive together wait for the first, as long as it takes, and all get one plugin.
 */
PLUGREG_API enum plugreg_status plugreg_slot_ensure(struct plugreg_slot *slot, char **why);

/*
 * Tells whether a live slot has followed its variable, as after plugreg_params_reload. If a swap is
 * still due, this makes it or fails as the load does. PLUGREG_INVALID unless the slot is live and
 * has a variable.
 */
PLUGREG_API enum plugreg_status plugreg_slot_follow(struct plugreg_slot *slot, char **why);

/*
 * The half of a load that can go wrong: opens, binds and initialises `name`, and publishes
 * nothing. It does not fall back past a named plugin. Hand *plugin to commit or to discard. It is
 * NULL when an optional slot finds no default.
 */
PLUGREG_API enum plugreg_status plugreg_slot_prepare(struct plugreg_slot *slot, const char *name,
                                                     struct plugreg_plugin **plugin, char **why);

/*
 * The same from an open library, such as another plugin's. Both then share one image. `name` is
 * what the library was opened as, for a watch to load again; NULL for one that is borrowed.
 */
PLUGREG_API enum plugreg_status
plugreg_slot_prepare_library(struct plugreg_slot *slot, struct plugreg_library *library,
                             const char *name, struct plugreg_plugin **plugin, char **why);

/*
 * Publishes a prepared plugin with its parameters, and retires the old one. It fails if the slot
 * was removed, or is fixed and was filled, since the prepare; or as an attach may, if the plugin
 * has parameters and any were read or changed since. Then it discards the plugin. NULL changes
 * nothing.
 *
 * Given a retired plugin of this slot that is still pinned, it rolls back to that one, with no new
 * init. The pin stays the caller's to drop. If the host has prepared that plugin again, this is
 * the commit of that prepare. Any other plugin is PLUGREG_INVALID.
 */
PLUGREG_API enum plugreg_status plugreg_slot_commit(struct plugreg_slot *slot,
                                                    struct plugreg_plugin *plugin, char **why);

/* The same for a lazy load: if the slot has a plugin by now, that stays, which is no failure. */
PLUGREG_API enum plugreg_status plugreg_slot_fill(struct plugreg_slot *slot,
                                                  struct plugreg_plugin *plugin, char **why);

/*
 * Gives up a prepared plugin. If nothing else uses it, its fini runs here. PLUGREG_INVALID, which
 * is logged, if it is not prepared; PLUGREG_UNAVAILABLE if the fini cannot run, as at exit. NULL is
 * ignored.
 */
PLUGREG_API enum plugreg_status plugreg_slot_discard(struct plugreg_plugin *plugin);

/* Empties the slot. The plugin is closed later, after its last reader and pin. */
PLUGREG_API void plugreg_slot_unload(struct plugreg_slot *slot);

/*
 * Empties the slot, waits for the plugin's readers and pins, then runs its fini and closes it on
 * this thread. In an empty slot, that is the plugin that served last, if it is not closed yet.
 * After a failure the effect is that of an unload: PLUGREG_TIMEOUT,
 * PLUGREG_WOULD_DEADLOCK inside a read section or the slot's `published` or `retired` hook,
 * PLUGREG_UNAVAILABLE at exit, or PLUGREG_IN_USE if the plugin is also prepared, or serves again.
 */
PLUGREG_API enum plugreg_status plugreg_slot_close(struct plugreg_slot *slot, unsigned timeout_ms,
                                                   char **why);

/*
 * A pin that is counted, for a plugin that should stay loaded only while it has users. NULL if the
 * slot is empty. Only a plugin's first hold and last release take a lock.
 */
PLUGREG_API struct plugreg_plugin *plugreg_slot_hold(struct plugreg_slot *slot);

/*
 * Any thread may release. The last release empties the slot, unless that has another plugin by
 * now, and closes the plugin as plugreg_slot_close does with PLUGREG_WAIT_MS.
 * PLUGREG_INVALID if the plugin has no hold. NULL is ignored.
 */
PLUGREG_API enum plugreg_status plugreg_slot_release(struct plugreg_plugin *plugin, char **why);

/*
 * Makes a live slot load its plugin's file again whenever that is complete and has new content. The
 * watch follows later loads to their files, and leaves a rollback alone. Failures are logged, leave
 * the old plugin serving, and are retried if they may pass. A forked child watches only after
 * calling this again.
 */
PLUGREG_API enum plugreg_status plugreg_slot_watch(struct plugreg_slot *slot, char **why);
PLUGREG_API void plugreg_slot_unwatch(struct plugreg_slot *slot);

PLUGREG_END_DECLS

#endif
