/*
 * NCCL's and RCCL's rules for finding, choosing and unloading plugins. Link with -lplugreg-nccl.
 * Any thread may call these, and so may a forked child.
 */
#ifndef PLUGREG_NCCL_H
#define PLUGREG_NCCL_H

#include <plugreg/nccl_kind.h>

PLUGREG_BEGIN_DECLS

/* How many names a comma list may have. */
#define PLUGREG_NCCL_NAMES_MAX 256

struct plugreg_nccl;

enum plugreg_nccl_event {
    PLUGREG_NCCL_TRYING,      /* `name` is about to be opened */
    PLUGREG_NCCL_BORROWING,   /* the library of the kind `name` is about to be tried */
    PLUGREG_NCCL_OPENED,      /* it opened, as `library` */
    PLUGREG_NCCL_FAILED,      /* it did not open; or it opened, and is of no use */
    PLUGREG_NCCL_PASSED_OVER, /* its table, called `name`, is not the one that was asked for */
};

/* One step of a load. All of it lasts until the trace hook returns. */
struct plugreg_nccl_step {
    enum plugreg_nccl_event event;
    const char *kind;
    const char *name;
    struct plugreg_library *library;
    enum plugreg_status status; /* these two are for PLUGREG_NCCL_FAILED */
    const char *why;
};

struct plugreg_nccl_options {
    size_t size;      /* sizeof this struct */
    const char *name; /* starts the name of each of its slots; "nccl" by default */
    /* Ends with NULL. Each replaces the default kind of its name, or is a new kind. */
    const struct plugreg_nccl_kind *const *kinds;
    /* A named plugin that fails, or a default file that is there and fails, is an error. */
    bool strict;
    /* Replaces the registry's layers, for a host with an env plugin. NULL means unset. */
    const char *(*get_variable)(void *user, const char *name);
    void (*trace)(void *user, const struct plugreg_nccl_step *step);
    void *user;
};

/*
 * What one communicator holds of one kind. A swap does not change it. Communicators that share a
 * context may each have a copy, and the last of them releases its own. The struct never grows.
 */
struct plugreg_nccl_hold {
    const void *table;                        /* call through this; NULL if there is no plugin */
    void *context;                            /* what the admit hook stored */
    const struct plugreg_nccl_plugin *plugin; /* NULL if there is none */
    void *communicator;                       /* as given to the acquire; the host may change it */
    /*
     * The first failure that strict would have made an error; PLUGREG_OK and NULL if there was
     * none. The text lasts until the adapter is destroyed.
     */
    enum plugreg_status warning;
    const char *warning_text;
};

PLUGREG_API enum plugreg_status plugreg_nccl_create_from(const void *caller,
                                                         struct plugreg *registry,
                                                         const struct plugreg_nccl_options *options,
                                                         struct plugreg_nccl **nccl, char **why);

/*
 * Reads and loads nothing yet. `options` may be NULL. Bare names are searched as this caller's own
 * dlopen would search them.
 */
PLUGREG_INLINE enum plugreg_status plugreg_nccl_create(struct plugreg *registry,
                                                       const struct plugreg_nccl_options *options,
                                                       struct plugreg_nccl **nccl, char **why)
{
    return plugreg_nccl_create_from(plugreg_here(), registry, options, nccl, why);
}

/*
 * Call it before plugreg_destroy, with no acquire under way. It removes the slots, and finalises
 * their plugins, newest first; but holds that are left stay valid, and their release does that. It
 * fails as plugreg_destroy does, and the adapter is gone either way. NULL is ignored.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_destroy(struct plugreg_nccl *nccl);

/*
 * Gives a communicator the first candidate that loads, has the table `name` and is admitted. The
 * name ignores case, may be NULL, and yields to the kind's choice variable. If that candidate is
 * loaded, no system call is made; otherwise this waits for the loader and the hooks. On failure
 * *hold is empty.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_acquire(struct plugreg_nccl *nccl, const char *kind,
                                                     const char *name, void *communicator,
                                                     struct plugreg_nccl_hold *hold, char **why);

/*
 * Runs the dismiss hook and empties *hold; an empty one is ignored. A plugin's last release also
 * runs fini and closes it, on this thread. It fails as plugreg_slot_release does, and the hold is
 * gone either way; unless a serial dismiss could not get its turn, which leaves *hold as it was.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_release(struct plugreg_nccl_hold *hold, char **why);

/*
 * The slot of a kind's first candidate, to load, watch or swap across ranks. What is put there is
 * that candidate from then on. It is valid until the adapter is destroyed.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_slot(struct plugreg_nccl *nccl, const char *kind,
                                                  struct plugreg_slot **slot, char **why);

/*
 * Opens the library that a kind lends now, for a borrower that the host still loads by itself.
 * *library is NULL if there is none; otherwise close it with plugreg_library_close, before or after
 * the lender's last release. This starts no plugin, and may wait for the loader.
 */
PLUGREG_API enum plugreg_status plugreg_nccl_borrow(struct plugreg_nccl *nccl, const char *kind,
                                                    struct plugreg_library **library, char **why);

PLUGREG_END_DECLS

#endif
