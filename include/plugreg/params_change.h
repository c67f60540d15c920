/*
 * Changing parameters while they are read. A change is all or nothing. Any thread may make one,
 * also inside a read section or a callback. It does not wait for readers; it waits up to a second
 * for another thread's change.
 */
#ifndef PLUGREG_PARAMS_CHANGE_H
#define PLUGREG_PARAMS_CHANGE_H

#include <plugreg/params_info.h>

PLUGREG_BEGIN_DECLS

struct plugreg_assignment {
    const char *name; /* with the prefix */
    const char *text; /* NULL takes an earlier update back */
};

/*
 * Sets the parameter in every attached set that has it, and in those that are attached later.
 * Fails with PLUGREG_NOT_FOUND, PLUGREG_BAD_VALUE, or PLUGREG_FIXED if it is fixed and was read.
 */
PLUGREG_API enum plugreg_status plugreg_param_update(struct plugreg *registry, const char *name,
                                                     const char *text, char **why);

/* Takes an update back, so that the layers below show again. */
PLUGREG_API enum plugreg_status plugreg_param_reset(struct plugreg *registry, const char *name,
                                                    char **why);

/* Several at once. A view shows all of them or none. */
PLUGREG_API enum plugreg_status plugreg_params_update(struct plugreg *registry,
                                                      const struct plugreg_assignment *assignments,
                                                      size_t count, char **why);

struct plugreg_update;

/*
 * The half of an update that can go wrong; it changes nothing. Hand *update to commit or to
 * discard before the registry is destroyed. The assignments are copied.
 */
PLUGREG_API enum plugreg_status plugreg_params_prepare(struct plugreg *registry,
                                                       const struct plugreg_assignment *assignments,
                                                       size_t count, struct plugreg_update **update,
                                                       char **why);

/* What one assignment would make of its parameter. */
struct plugreg_preview {
    const char *name; /* its own, not an alias; NULL if no attached set has it */
    const char *text; /* canonical; NULL if unset */
    bool per_host;
};

/* One for each assignment of a prepared update, as of the prepare. Valid as long as the update. */
PLUGREG_API const struct plugreg_preview *
plugreg_params_preview(const struct plugreg_update *update);

/*
 * Publishes and frees a prepared update. It cannot fail unless parameters were first read, changed
 * or attached since the prepare. Then it is checked again, and fails only where the same prepare
 * would now: for instance, if a fixed parameter in it has been read meanwhile.
 */
PLUGREG_API enum plugreg_status plugreg_params_commit(struct plugreg_update *update, char **why);

/* NULL is ignored. */
PLUGREG_API void plugreg_params_discard(struct plugreg_update *update);

/* Reads the files of all attached sets again, and the environment of those that are not frozen. */
PLUGREG_API enum plugreg_status plugreg_params_reload(struct plugreg *registry, char **why);

/*
 * Reloads the files, never the environment, whenever one is written, replaced or linked anew. It
 * covers sets that are attached later. Failures are logged. It does not pass to a forked child.
 */
PLUGREG_API enum plugreg_status plugreg_params_watch(struct plugreg *registry, char **why);
PLUGREG_API void plugreg_params_unwatch(struct plugreg *registry);

/*
 * Called for each value that an update or a reload changed, once all are published: on the thread
 * that made the change, inside a read section, with no lock held.
 */
typedef void plugreg_param_listener(void *user, const struct plugreg_param_info *before,
                                    const struct plugreg_param_info *after);

PLUGREG_API enum plugreg_status plugreg_params_listen(struct plugreg_params *set,
                                                      plugreg_param_listener *listener, void *user,
                                                      char **why);

/* Waits up to a second for a call on another thread; a plugreg_drain after it waits for any. */
PLUGREG_API void plugreg_params_unlisten(struct plugreg_params *set,
                                         plugreg_param_listener *listener, void *user);

PLUGREG_END_DECLS

#endif
