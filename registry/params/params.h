/* What the rest of the registry needs of parameters. */
#ifndef REGISTRY_PARAMS_PARAMS_H
#define REGISTRY_PARAMS_PARAMS_H

#include <plugreg/params.h>

/*
 * A preset, for a prepare: gives the sets of a plugin's library the values that they would have in
 * the registry, which does not show them yet. Refused settings are logged, and are no failure.
 */
enum plugreg_status params_preset(struct plugreg *registry, const struct plugreg_library *library,
                                  char **why);

/*
 * Brackets a load on this thread. The plugin's constructor may read a set before params_preset, and
 * its init may make one after it. Such a set gets a preset of its own, at its first read.
 */
struct params_load {
    struct plugreg *registry;
    uint64_t serial;
};
struct params_load params_load_begin(struct plugreg *registry);
void params_load_end(struct params_load outer);
uint64_t params_load_serial(void);
void params_preset_if_due(struct plugreg_params *handle);

/* A slot's own part of a commit. */
struct params_commit {
    bool (*may_publish_locked)(void *user);
    void (*publish_locked)(void *user);
    void *user;
};

/*
 * A plugin's sets join the registry at its commit. A prepare plans that ahead, so that the commit
 * cannot fail unless parameters change in between.
 */
struct attachment;

/* *planned is NULL if the library has no sets. */
enum plugreg_status params_plan_join(struct plugreg *registry,
                                     const struct plugreg_library *library,
                                     struct attachment **planned, char **why);
void params_discard_join(struct attachment *planned);

/*
 * Attaches those sets, with what has changed since, in the same hold of the lock as `commit`: both
 * happen or neither does. It takes over `planned`. That and `library` may be NULL.
 */
enum plugreg_status params_join(struct plugreg *registry, const struct plugreg_library *library,
                                struct attachment *planned, const struct params_commit *commit,
                                char **why);
/* Each join needs its own leave. `is_first` is false for a plugin that has left before. */
void params_leave_locked(struct plugreg *registry, const struct plugreg_library *library,
                         bool is_first);
/*
 * From a plugin's first leave until this, its sets still follow the registry's changes. This waits
 * for a change that may be calling the plugin's listeners, and is false if it cannot wait.
 */
bool params_release_unlocking(struct plugreg *registry, const struct plugreg_library *library);

/* Frees the sets of libraries that are no longer mapped. Call it without the lock. */
void params_sweep(void);

/* For plugreg_destroy. The second releases the lock while it waits. */
void params_close_locked(struct plugreg *registry);
enum plugreg_status params_wait_for_changes_locked(const struct plugreg *registry, char **why);

#endif
