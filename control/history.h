/*
 * What a rollback goes back to: the plugins that a slot served before, whoever replaced them, and
 * the updates that the command's own have replaced. All of it is under the writer lock.
 */
#ifndef CONTROL_HISTORY_H
#define CONTROL_HISTORY_H

#include "registry/loading/saved_copy.h"

#include <plugreg/params.h>
#include <plugreg/slot.h>

#include <pthread.h>

#include <urcu/list.h>

/* For each slot, and for each parameter. */
#define HISTORY_MAX 8

/* One slot or parameter, as it was before a change. */
struct earlier {
    struct cds_list_head link;
    uint64_t serial;
    uint64_t change; /* the same for all that one command changed */
    struct plugreg *registry;
    struct plugreg_slot *slot; /* NULL for a parameter */
    const char *name;

    /* The plugin's name, or the update's text. NULL if there was none. */
    const char *text;
    const char *build_id;    /* the plugin's; NULL for a built-in */
    struct saved_copy *copy; /* the plugin's; may be NULL */
    bool is_nameless;        /* it came from another rank, and `text` is only its path there */
    const char *choice;      /* for an adapter's slot that was empty: see plugreg_slot_extras */

    bool is_final;         /* a fixed slot was filled, so a rollback is refused */
    const char *successor; /* what took its place: a build or a text */
};

/* Oldest first. */
extern struct cds_list_head history;

uint64_t history_next_change_locked(void);

/* What a thread is doing for the command, so that its swaps are not taken for the host's. */
struct deed {
    const struct plugreg *registry;  /* NULL for nothing */
    const struct plugreg_slot *slot; /* NULL for an update, and so for the slots that follow it */
    uint64_t change;                 /* 0 for a rollback */
    uint64_t undone;                 /* the change, if a rollback undoes all of it */

    /* A list on the threads' stacks, since the library has no thread-local storage to spare. */
    pthread_t thread;
    unsigned forks;
    struct cds_list_head link;
};
void history_begin_deed(struct deed *deed);
void history_end_deed(struct deed *deed);
void history_reset_after_fork_locked(void);

/* For the observer. */
void history_replacing_locked(struct plugreg_slot *slot, const struct plugreg_plugin *plugin,
                              bool is_routine);
bool history_is_restoring(const struct plugreg_slot *slot);

/* What `update` is about to replace; NULL if memory ran out. It needs no lock. */
struct earlier *earlier_of_update(struct plugreg *registry, struct plugreg_assignment update);
/* Whether the parameter's update is no longer that. */
bool earlier_update_is_replaced(const struct earlier *earlier);
/* Takes it over. */
void history_add_locked(struct earlier *earlier, uint64_t change);

/* Whether it, or what it is a duplicate of, is the newest of its slot or parameter. */
bool history_is_latest_locked(const struct earlier *earlier);
/* NULL if it has been dropped. */
struct earlier *history_find_locked(uint64_t serial);
void history_drop_locked(struct earlier *earlier);
/* Drops all of a registry's, or with NULL everything. */
void history_clear_locked(const struct plugreg *registry);

/* One that is in no list, for use without the lock. NULL if memory ran out. */
struct earlier *earlier_duplicate(const struct earlier *earlier);
void earlier_free(struct earlier *earlier);

#endif
