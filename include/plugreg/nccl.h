/**
 * @file
 * NCCL's and RCCL's rules for finding, choosing and unloading plugins.
 *
 * Link with `pkg-config --libs plugreg-nccl`. Make an adapter with plugreg_nccl_create(3). Each
 * communicator then takes its plugins with plugreg_nccl_acquire(3), and calls them with no guard. A
 * forked child may make these calls too.
 */
#ifndef PLUGREG_NCCL_H
#define PLUGREG_NCCL_H

#include <plugreg/nccl_kind.h>

PLUGREG_BEGIN_DECLS

/** How many names the comma list in a kind's variable may have. */
#define PLUGREG_NCCL_NAMES_MAX 256

/* An adapter. It is valid from plugreg_nccl_create until plugreg_nccl_destroy. */
struct plugreg_nccl;

/** What a step of a load is, for the NCCL adapter's trace hook. */
enum plugreg_nccl_event {
    PLUGREG_NCCL_TRYING,      /**< `name` is about to be opened. */
    PLUGREG_NCCL_BORROWING,   /**< The library of the kind `name` is about to be tried. */
    PLUGREG_NCCL_OPENED,      /**< It opened, as `library`. */
    PLUGREG_NCCL_FAILED,      /**< It did not open; or it opened, and is of no use. */
    PLUGREG_NCCL_PASSED_OVER, /**< Its table, called `name`, is not the one that was asked for. */
};

/**
 * One step of a load, as the NCCL adapter's trace hook sees it.
 *
 * All of it lasts until the hook returns.
 */
struct plugreg_nccl_step {
    enum plugreg_nccl_event event;   /**< What happened; see plugreg_nccl_event(3). */
    const char *kind;                /**< The kind that is being loaded, such as `net`. */
    const char *name;                /**< The library, kind or table that the event is about. */
    struct plugreg_library *library; /**< The library, for PLUGREG_NCCL_OPENED. */
    enum plugreg_status status;      /**< The kind of failure, for PLUGREG_NCCL_FAILED. */
    const char *why;                 /**< The failure's message, for PLUGREG_NCCL_FAILED. */
};

/** The options of plugreg_nccl_create. */
struct plugreg_nccl_options {
    /** sizeof this struct. */
    size_t size;
    /** Starts the name of each of the adapter's slots; `nccl` by default. */
    const char *name;
    /** Each replaces the default kind of its name, or is a new kind. The list ends with NULL. */
    const struct plugreg_nccl_kind *const *kinds;
    /**
     * An acquire fails if a named plugin fails, or a default file that is there. Otherwise it
     * warns, and goes on to the next candidate.
     */
    bool strict;
    /** Replaces the registry's layers, for a host with an env plugin. It returns NULL for unset. */
    const char *(*get_variable)(void *user, const char *name);
    /** Is told of each step of a load; see plugreg_nccl_step(3). */
    void (*trace)(void *user, const struct plugreg_nccl_step *step);
    /** Passed to both hooks. */
    void *user;
};

/**
 * What one communicator holds of one kind of plugin.
 *
 * A swap does not change it. Communicators that share a context may each have a copy, and the last
 * of them releases its own. This struct never grows.
 */
struct plugreg_nccl_hold {
    /** The table to call; NULL if there is no plugin. */
    const void *table;
    /** What the admit hook stored. */
    void *context;
    /** The plugin; NULL if there is none. */
    const struct plugreg_nccl_plugin *plugin;
    /** As it was given to the acquire. The host may change it. */
    void *communicator;
    /** The first failure that `strict` would have made an error; PLUGREG_OK if there was none. */
    enum plugreg_status warning;
    /** That failure's message, or NULL. It lasts until the adapter is destroyed. */
    const char *warning_text;
};

/**
 * Makes an adapter for NCCL's plugins, on behalf of another library.
 *
 * This is plugreg_nccl_create(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path is to be used
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_create_from(const void *caller,
                                                         struct plugreg *registry,
                                                         const struct plugreg_nccl_options *options,
                                                         struct plugreg_nccl **nccl, char **why);

/**
 * Makes an adapter that loads plugins by NCCL's rules.
 *
 * It reads and loads nothing yet. Bare names will be searched as this caller's own dlopen would
 * search them.
 *
 * @param options see plugreg_nccl_options(3); may be NULL
 * @param nccl gets the adapter, which is valid until plugreg_nccl_destroy(3)
 * @return PLUGREG_INVALID for a mistake in a kind.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status plugreg_nccl_create(struct plugreg *registry,
                                                       const struct plugreg_nccl_options *options,
                                                       struct plugreg_nccl **nccl, char **why)
{
    return plugreg_nccl_create_from(plugreg_here(), registry, options, nccl, why);
}

/**
 * Frees an NCCL adapter, with its slots and plugins.
 *
 * Call it before plugreg_destroy(3). It finalises the plugins, newest first. But a hold that is
 * left stays valid, and its release finalises that plugin. NULL is ignored.
 *
 * @return PLUGREG_OK, or a status of plugreg_destroy(3). The adapter is gone either way.
 * @threads Any thread, with no acquire under way. Waits as plugreg_destroy(3) does.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_destroy(struct plugreg_nccl *nccl);

/**
 * Gives a communicator its plugin of one kind.
 *
 * It takes the first candidate that loads, has the table that is asked for, and is admitted. If
 * there is none, and none is required or named, the call succeeds with an empty hold.
 *
 * @param kind such as `net` or `tuner`
 * @param name the name that the table must have, in any letter case; may be NULL. The kind's choice
 * variable outranks it.
 * @param communicator is stored in the hold, for the hooks
 * @param hold gets a plugreg_nccl_hold(3) that is valid until plugreg_nccl_release(3). A failure
 * leaves it empty.
 * @return PLUGREG_NOT_FOUND if no candidate passes and one is required or named. A failure that may
 * pass. With `strict`, the failure of a named plugin, or of a default file that is there.
 * @threads Any thread. Makes no system call if the candidate is loaded; otherwise waits for the
 * dynamic loader and for hooks.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_acquire(struct plugreg_nccl *nccl, const char *kind,
                                                     const char *name, void *communicator,
                                                     struct plugreg_nccl_hold *hold, char **why);

/**
 * Ends a communicator's hold on a plugin.
 *
 * It runs the dismiss hook and empties the hold. A plugin's last release also runs its fini and
 * closes it on this thread, so make it outside a read section. NULL and an empty hold are ignored.
 *
 * @return PLUGREG_OK, or a status of plugreg_slot_release(3); the hold is gone either way. But if a
 * serial dismiss could not get its turn, the call fails and leaves the hold as it was.
 * @threads Any thread. Waits for a serial hook, and at the last release up to PLUGREG_WAIT_MS for
 * readers and pins.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_release(struct plugreg_nccl_hold *hold, char **why);

/**
 * Gives the slot of a kind's first candidate, to load, watch or swap across ranks.
 *
 * Whatever is put there is that candidate from then on.
 *
 * @param slot gets the slot, which is valid until the adapter is destroyed
 * @threads Any thread. A kind's first use reads its variable, and may wait for the dynamic loader.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_slot(struct plugreg_nccl *nccl, const char *kind,
                                                  struct plugreg_slot **slot, char **why);

/**
 * Opens the library that a kind lends now, for a plugin that the host still loads by itself.
 *
 * For instance, NCCL looks for a tuner in the net plugin's library. This starts no plugin.
 *
 * @param library gets the library, or NULL if there is none. Close it with
 * plugreg_library_close(3), before or after the lender's last release.
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_borrow(struct plugreg_nccl *nccl, const char *kind,
                                                    struct plugreg_library **library, char **why);

PLUGREG_END_DECLS

#endif
