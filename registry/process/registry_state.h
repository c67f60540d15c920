/* A registry's record. Each layer above keeps its own members in it, and touches no others. */
#ifndef REGISTRY_PROCESS_REGISTRY_STATE_H
#define REGISTRY_PROCESS_REGISTRY_STATE_H

#include "atomics/list.h"
#include "atomics/name_table.h"
#include "registry/base/failure.h"
#include "registry/process/grace.h"
#include "registry/process/reclaimer.h"

/*
 * A library whose code plugreg calls, and which could be unloaded. All zero if there is none.
 * loading/hosts.h has the calls that keep it mapped meanwhile.
 */
struct host {
    const void *address;
    uint64_t identity; /* tells it from a later library at the same address */
};

struct plugreg_hosts {
    struct host at[PLUGREG_HOSTS_MAX];
};

/*
 * The addresses of some members also name gates:
 *
 *   sets      a change of the registry's parameters
 *   backlog   a destroy, which keeps other threads from closing plugins
 *   logger    calls of its log callback, which may overlap
 *   serial    a watcher's thread that reads one of its files
 *   hosts     that thread, while it calls back
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the readers' line apart. */
struct plugreg {
    /* What readers touch, on a line that writes to anything else leave alone. */
    _Alignas(64) struct name_table slots; /* every one that was ever made */
    struct name_table params;             /* of struct entry */

    /* These never change. */
    _Alignas(64) struct plugreg_hosts hosts; /* its maker and its logger */
    struct plugreg_logger logger;
    uint64_t serial;
    const void *maker; /* an address in the code that created it */

    /* The rest is under the writer lock. */
    struct retired_memory memory; /* its `release` is set from the start */
    size_t references; /* the host's, and one for each thing that may outlive plugreg_destroy */
    bool destroying;   /* nothing more may be published */
    bool gone;         /* no hook and no log callback may start */
    struct backlog backlog;
    size_t unfinished;         /* finis that could not be called */
    size_t unfinished_drained; /* those of them that a drain has told of */

    struct cds_list_head in_observer; /* until its destroy begins */

    struct plugreg_slot *first_slot, *last_slot; /* oldest first */
    struct slot_block *slot_blocks;              /* newest first */
    uint64_t slot_changes;
    struct plugreg_vendors *vendor_lists;

    /* NULL until a slot follows its variable. Both are also read without the lock. */
    struct following_slot *following;
    const struct variable_users *variable_users;

    /* Parameters. The first three are also read inside sections. */
    struct list sets;          /* of struct membership, oldest first */
    struct list followers;     /* retired plugins' sets: hidden, but they still get changes */
    struct name_table updates; /* of struct remembered, which `update_list` lists too */
    struct cds_list_head update_list;
    uint64_t params_version, sets_left; /* these count its changes, and the sets that have left */
    uint64_t reloaded_at, environment_reloaded_at; /* as serials of struct files */
    struct watched_file *watched_files;
    uint64_t refused_files; /* a hash of the last failed reload that a watch logged */
    bool watches_files;
};

static inline void registry_retain_locked(struct plugreg *registry)
{
    registry->references++;
}

static inline void registry_release_locked(struct plugreg *registry)
{
    if (!--registry->references)
        grace_retire_locked(&registry->memory, sizeof *registry, registry->memory.release);
}

/* log.c */
void log_read_environment(void);

#endif
