/* What the parts of a registry share. */
#ifndef REGISTRY_PROCESS_REGISTRY_STATE_H
#define REGISTRY_PROCESS_REGISTRY_STATE_H

#include "atomics/name_table.h"
#include "registry/base/failure.h"
#include "registry/process/reclaimer.h"

#include <plugreg/registry.h>

enum {
    HOST_MAKER,
    HOST_LOGGER,
    HOST_HOOK
}; /* places in struct hosts */

struct plugreg {
    /* What readers touch, on a line that writes to anything else leave alone. */
    _Alignas(64) struct name_table slots;
    struct name_table params; /* of struct entry */

    /* The rest is under the writer lock. */
    _Alignas(64) struct retired_memory memory;
    struct reclaim_owner owner;
    struct hosts hosts; /* never changes; HOST_HOOK is left for each copy to fill */
    struct plugreg_logger logger;
    size_t references; /* the host's, and one for each thing that may outlive plugreg_destroy */
    bool destroying;   /* nothing more may be published */

    struct cds_list_head slot_list; /* all ever made, oldest first */
    struct name_table all_slots;    /* the same by name, for writers */
    struct plugreg_vendors *vendor_lists;

    /* Parameters. The first two are also read inside sections. */
    struct membership *sets;
    struct name_table updates;
    struct cds_list_head update_list;
    struct watched_file *watched_files;
    bool watches_files;
};

void registry_retain_locked(struct plugreg *registry);
void registry_release_locked(struct plugreg *registry);

/*
 * Call these without the lock, before a write that will retire a library, or memory. They wait up
 * to PLUGREG_WAIT_MS for room, then fail with PLUGREG_BACKLOG_FULL and say what is held.
 */
enum plugreg_status backlog_wait_for_library(char **why);
enum plugreg_status backlog_wait_for_memory(char **why);

/* Where this thread is, if that keeps it from waiting for what the registry retired; else NULL. */
const char *registry_cannot_wait_locked(const struct plugreg *registry);

/* PLUGREG_TIMEOUT, or PLUGREG_UNAVAILABLE where more time would not have helped. */
enum plugreg_status backlog_fail_timeout_locked(unsigned timeout_ms, char **why);

/* Appends what the owner, or with NULL anyone, has retired and not closed. */
void backlog_describe_locked(const struct reclaim_owner *owner, char **why);

void log_read_environment(void);

#endif
