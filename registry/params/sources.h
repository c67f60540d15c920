/* Where a set's settings come from: its files and its environment. Call these in a read section. */
#ifndef REGISTRY_PARAMS_SOURCES_H
#define REGISTRY_PARAMS_SOURCES_H

#include "registry/params/conf.h"
#include "registry/params/report.h"
#include "registry/params/set.h"

#define FILE_LAYERS (PLUGREG_LAYER_CONF_FILE - PLUGREG_LAYER_SYSTEM_FILE + 1)

/* What a host gave plugreg_params_set_sources, with the declared files filled in. */
struct sources {
    struct plugreg_sources given;
    struct host host; /* of its callback */
    struct pool *pool;
};

/* What decides which files are read. Each may be NULL. */
struct places {
    const char *system, *user, *home, *named;
};

/* A set's files as they were read at one time. It never changes. */
struct files {
    struct pool *pool;
    const char *prefix;
    uint64_t serial; /* from before they were read */
    bool may_pass;   /* one could not be read, for a reason that may be gone next time */
    struct places places;
    struct conf at[FILE_LAYERS]; /* lowest layer first */
};

/* NULL if unset. Copy the result at once. */
const char *environment_get(const struct set *set, const char *name);
/* Whether the set may look at the environment: not once it is frozen, nor if we are setuid. */
bool environment_may_be_walked(const struct set *set);
/* Whether it may, and reads the process's own environment and not a callback. */
bool environment_is_process_own(const struct set *set);
/* If the set reads the process's environment, refreshes the snapshot that our own threads use. */
void environment_note_for(const struct set *set);

/*
 * Reads the files anew into `pool`; NULL if memory ran out. They are the same files as last time
 * unless `choose_again`, which looks at the environment.
 */
struct files *files_load(const struct set *set, struct pool *pool, bool choose_again);

uint64_t files_next_serial(void);

/* False if `files` is NULL or incomplete, or others are named by now. */
bool files_are_current(const struct set *set, const struct files *files);

/* The set's files, read now unless they are current. NULL if memory ran out. */
const struct files *files_current(struct set *set);

void files_publish_locked(struct set *set, struct files *files);
void files_log_problems(const struct plugreg *registry, const struct set *set,
                        const struct files *files);
void files_report_errors(const struct files *files, struct report *report);

/* skipped.c */
void skipped_lines_log(const struct plugreg *registry, const struct set *set,
                       const struct conf *file);

#endif
