/**
 * @file
 * Slots: a named place for one plugin, which threads call without a lock.
 *
 * Make a slot with plugreg_slot_create(3), and fill it with plugreg_slot_load(3). Use
 * plugreg_slot_table(3) for a short call, and plugreg_slot_pin(3) for one that may block. A live
 * slot can be swapped while threads call it, and a fixed one must be emptied first. A load that
 * fails leaves the present plugin serving.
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

/**
 * Gives the table of functions of the plugin that a slot serves.
 *
 * @return The table, which is valid until the section ends; NULL if the slot is empty.
 * @threads Any thread, inside a read section. Never blocks.
 */
PLUGREG_INLINE const void *plugreg_slot_table(const struct plugreg_slot *slot,
                                              struct plugreg_guard guard)
{
    (void)guard;
    return __atomic_load_n(&PLUGREG_SLOT_HEAD_(slot)->table, __ATOMIC_ACQUIRE);
}

/**
 * Gives the plugin that a slot serves.
 *
 * Two reads of a slot can fall on either side of a swap. So when a table and a context must match,
 * take both from one plugin.
 *
 * @return The plugin, which is valid until the section ends; NULL if the slot is empty.
 * @threads Any thread, inside a read section. Never blocks.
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

/**
 * Gives the plugin that a slot serves, and keeps it open until it is unpinned.
 *
 * It needs no read section. A pin delays the close of this plugin alone, so it suits a call that
 * blocks, or an object that only this plugin understands.
 *
 * @return The plugin, which is valid until plugreg_plugin_unpin(3); NULL if the slot is empty.
 * @threads Any thread. Never blocks.
 */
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

/**
 * Finds a slot by a name that need not end with a zero byte.
 *
 * @param length how many bytes of `name` count
 * @return The slot, which is valid until the registry is destroyed; NULL if there is none.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API struct plugreg_slot *plugreg_slot_find_n(const struct plugreg *registry,
                                                     const char *name, size_t length);

/**
 * Finds a slot by its name.
 *
 * It needs no read section. A slot never moves, so keep the pointer.
 *
 * @return The slot, which is valid until the registry is destroyed; NULL if there is none, or if
 * `name` is NULL.
 * @threads Any thread. Never blocks.
 */
PLUGREG_INLINE struct plugreg_slot *plugreg_slot_find(const struct plugreg *registry,
                                                      const char *name)
{
    return name ? plugreg_slot_find_n(registry, name, strlen(name)) : PLUGREG_NULL_;
}

/**
 * Gives the name that a slot was made with.
 *
 * @return A string that is valid until the registry is destroyed.
 * @threads Any thread. Never blocks.
 */
PLUGREG_API const char *plugreg_slot_name(const struct plugreg_slot *slot);

/* Making and removing. */

/**
 * Makes an empty slot on behalf of another library.
 *
 * This is plugreg_slot_create(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path the slot is to use
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_slot_create_from(const void *caller,
                                                         struct plugreg *registry,
                                                         const struct plugreg_slot_spec *spec,
                                                         struct plugreg_slot **slot, char **why);

/**
 * Makes an empty slot.
 *
 * It loads nothing yet. Its plugins' bare names will be searched as this caller's own dlopen would
 * search them.
 *
 * @param spec is copied; see plugreg_slot_spec(3)
 * @param slot gets the slot, which is valid until the registry is destroyed
 * @return PLUGREG_EXISTS if the name is taken, PLUGREG_LIMIT if it is too long, or PLUGREG_INVALID
 * for a mistake in the spec.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status plugreg_slot_create(struct plugreg *registry,
                                                       const struct plugreg_slot_spec *spec,
                                                       struct plugreg_slot **slot, char **why)
{
    return plugreg_slot_create_from(plugreg_here(), registry, spec, slot, why);
}

/**
 * Empties a slot and frees its name.
 *
 * The pointer stays valid, and reads as an empty slot. A later slot of the same name gets the same
 * pointer. NULL is ignored.
 *
 * @return PLUGREG_OK if no hook of the slot is running on another thread or will start, except the
 * finis of its plugins. PLUGREG_TIMEOUT if one is still running, or PLUGREG_WOULD_DEADLOCK inside
 * the slot's own `published` or `retired` hook. The slot is removed all the same, and another call
 * waits again.
 * @threads Any thread. Waits up to PLUGREG_HOOK_WAIT_MS for a running hook, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_remove(struct plugreg_slot *slot);

/* Loading. */

/**
 * Loads a plugin into a slot, or swaps a live slot to it.
 *
 * The old plugin is closed later, after its last reader and pin.
 *
 * If a plugin that was named here or in the slot's variable fails, the call logs and returns that
 * failure, even if a later name or a built-in then fills an empty slot. Nothing more is tried after
 * a failure that may pass.
 *
 * @param name a built-in's name, a path, a library's file name, a short name for the slot's
 * prefixes, or PLUGREG_HOST_PROGRAM. NULL means the default choice: the names in the slot's
 * variable, or else its candidates, and then its built-ins.
 * @return PLUGREG_FIXED if the slot is occupied and not live. PLUGREG_NOT_FOUND if there is no such
 * plugin, unless an optional slot was making its default choice. PLUGREG_MISSING_SYMBOL or
 * PLUGREG_WRONG_VERSION if the library lacks the interface, PLUGREG_INIT_FAILED if a hook failed,
 * or a status of plugreg_library_open(3).
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_load(struct plugreg_slot *slot, const char *name,
                                                  char **why);

/**
 * Loads a slot's default choice at first use.
 *
 * It does nothing if the slot is occupied, or is optional and has found no default before.
 *
 * @return PLUGREG_OK, or a status of plugreg_slot_load(3).
 * @threads Any thread. Takes no lock if there is nothing to do. Threads that arrive together wait
 * for the first, as long as it takes, and all get one plugin.
 */
PLUGREG_API enum plugreg_status plugreg_slot_ensure(struct plugreg_slot *slot, char **why);

/**
 * Tells whether a live slot has followed its variable, and makes the swap if one is still due.
 *
 * Call it after plugreg_params_reload(3), which only logs a swap that failed.
 *
 * @return PLUGREG_INVALID unless the slot is live and has a variable. If the swap fails, a status
 * of plugreg_slot_load(3).
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_follow(struct plugreg_slot *slot, char **why);

/**
 * Opens, binds and initialises a plugin, without publishing it.
 *
 * This is the half of a load that is likely to go wrong, so ranks can compare outcomes before any
 * of them switches. Hand the plugin to plugreg_slot_commit(3) or plugreg_slot_discard(3). If a
 * named plugin fails, no built-in takes its place.
 *
 * @param name as for plugreg_slot_load(3)
 * @param plugin gets the plugin; NULL if an optional slot finds no default
 * @return PLUGREG_OK, or a status of plugreg_slot_load(3).
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_prepare(struct plugreg_slot *slot, const char *name,
                                                     struct plugreg_plugin **plugin, char **why);

/**
 * Prepares a plugin from a library that is open already, such as another plugin's.
 *
 * Both then share one image. The plugin takes a use of `library` for itself. Go on as after
 * plugreg_slot_prepare(3).
 *
 * @param name what the library was opened as, for a watch to load again; NULL if it is borrowed
 * @return PLUGREG_IN_USE if the library is another registry's private copy, or a status of
 * plugreg_slot_load(3).
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status
plugreg_slot_prepare_library(struct plugreg_slot *slot, struct plugreg_library *library,
                             const char *name, struct plugreg_plugin **plugin, char **why);

/**
 * Publishes a prepared plugin with its parameters, and retires the old one.
 *
 * If the commit fails, the plugin is discarded. A NULL plugin changes nothing.
 *
 * To roll back, pass a retired plugin of this slot that is still pinned. It serves again with no
 * new init, and the pin stays the caller's to drop. If the host has prepared that plugin again
 * meanwhile, this is the commit of that prepare.
 *
 * @return PLUGREG_FIXED if the slot is fixed and was filled since the prepare. PLUGREG_INVALID if
 * the slot was removed, or the plugin is none of the above. If the plugin has parameters, and any
 * were read or changed since the prepare, it may also fail as plugreg_params_attach(3) does.
 * @threads Any thread. Waits for the slot's hooks and for a running change of parameters, but not
 * for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_commit(struct plugreg_slot *slot,
                                                    struct plugreg_plugin *plugin, char **why);

/**
 * Commits a prepared plugin only if the slot is still empty.
 *
 * A lazy load uses this so that it never undoes another thread's swap. If the slot has a plugin by
 * now, that one stays and this one is discarded.
 *
 * @return PLUGREG_OK in both cases, or a status of plugreg_slot_commit(3).
 * @threads Any thread. Waits as a commit does.
 */
PLUGREG_API enum plugreg_status plugreg_slot_fill(struct plugreg_slot *slot,
                                                  struct plugreg_plugin *plugin, char **why);

/**
 * Gives up a prepared plugin.
 *
 * If nothing else uses the plugin, its fini runs on this thread and it is closed. NULL is ignored.
 *
 * @return PLUGREG_INVALID, which is logged, if it is not prepared. PLUGREG_UNAVAILABLE if the fini
 * cannot run, as at exit.
 * @threads Any thread. Waits for the dynamic loader and for hooks, but not for readers.
 */
PLUGREG_API enum plugreg_status plugreg_slot_discard(struct plugreg_plugin *plugin);

/**
 * Empties a slot.
 *
 * The plugin is closed later, after its last reader and pin. NULL is ignored.
 *
 * @threads Any thread. Waits for the slot's `published` and `retired` hooks, but not for readers.
 */
PLUGREG_API void plugreg_slot_unload(struct plugreg_slot *slot);

/**
 * Empties a slot, and waits until its plugin is closed.
 *
 * After the plugin's last reader and pin, it runs the fini and closes the library on this thread.
 * In an empty slot it closes the plugin that served last, if that is still open. After a failure
 * the effect is that of plugreg_slot_unload(3).
 *
 * @return PLUGREG_TIMEOUT if the plugin is still held. PLUGREG_WOULD_DEADLOCK inside a read
 * section, or the slot's `published` or `retired` hook. PLUGREG_IN_USE if the plugin is also
 * prepared, or serves again. PLUGREG_UNAVAILABLE at exit.
 * @threads Any thread. Waits up to `timeout_ms` for readers and pins.
 */
PLUGREG_API enum plugreg_status plugreg_slot_close(struct plugreg_slot *slot, unsigned timeout_ms,
                                                   char **why);

/**
 * Counts one more user of a slot's plugin, which is unloaded when its last user goes.
 *
 * A hold keeps the plugin open as a pin does. Take one for each connection, say.
 *
 * @return The plugin, which is valid until plugreg_slot_release(3); NULL if the slot is empty.
 * @threads Any thread. Only a plugin's first hold takes a lock.
 */
PLUGREG_API struct plugreg_plugin *plugreg_slot_hold(struct plugreg_slot *slot);

/**
 * Ends a hold, and closes the plugin if that was its last.
 *
 * The last release empties the slot, unless the slot has another plugin by now. It then closes the
 * plugin on this thread, so make it outside a read section. NULL is ignored.
 *
 * @return PLUGREG_INVALID if the plugin has no hold. The last release may fail as
 * plugreg_slot_close(3) does, and the hold is gone all the same.
 * @threads Any thread. Only the last release locks, and it waits up to PLUGREG_WAIT_MS for readers
 * and pins.
 */
PLUGREG_API enum plugreg_status plugreg_slot_release(struct plugreg_plugin *plugin, char **why);

/**
 * Makes a live slot swap whenever its plugin's file is complete and has new content.
 *
 * The watch follows later loads to their files, and does not undo a rollback. Its loads run on a
 * thread of plugreg's. One that fails is logged, leaves the old plugin serving, and is retried if
 * the failure may pass. A forked child watches only after it has called this itself.
 *
 * @return PLUGREG_FIXED if the slot is not live.
 * @threads Any thread. Locks briefly, and looks at the file system.
 */
PLUGREG_API enum plugreg_status plugreg_slot_watch(struct plugreg_slot *slot, char **why);

/**
 * Stops watching a slot's file.
 *
 * The plugin goes on serving. NULL, and a slot that is not watched, are ignored.
 *
 * @threads Any thread. Locks briefly.
 */
PLUGREG_API void plugreg_slot_unwatch(struct plugreg_slot *slot);

PLUGREG_END_DECLS

#endif
