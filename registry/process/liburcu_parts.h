/* Finds liburcu's locks and its records of readers, which it does not export. */
#ifndef REGISTRY_PROCESS_LIBURCU_PARTS_H
#define REGISTRY_PROCESS_LIBURCU_PARTS_H

#include "atomics/records.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

#define LIBURCU_LOCKS 2
#define LIBURCU_LOCK_WAIT_MS 2

/* The copies of plugreg on one liburcu share this, so its layout never changes. */
struct liburcu_parts {
    /* Those of its fork handlers, in any order. The first is published last. NULL until found. */
    pthread_mutex_t *locks[LIBURCU_LOCKS];
    /* Written under those locks. What was not found is NULL. */
    struct records records;
    bool were_sought; /* published after the records */

    bool is_lost; /* a fork has left liburcu unfit for use; written only in a new child */
};

/* At load. `shared` is that of an earlier copy on the same liburcu, or NULL. */
void liburcu_parts_set_up(const struct dl_phdr_info *object, struct liburcu_parts *shared);

/* Whether this copy of plugreg is the first on its liburcu. */
bool liburcu_parts_are_own(void);

/* The parts as they are now, and once they have been sought. That waits for liburcu's locks. */
struct liburcu_parts *liburcu_parts(void);
const struct liburcu_parts *liburcu_parts_seek(void);

/* Two more ways to seek, on a thread that has read. The first gives up after a moment. */
void liburcu_parts_try_to_seek(void);
void liburcu_parts_seek_with_locks(void);

void liburcu_note_locks(pthread_mutex_t *const locks[LIBURCU_LOCKS]);

/* Whether that thread holds the locks, which need not be known. */
bool liburcu_is_locked_by(int thread);
/* In a child: the same for the id that the forking thread had. If so, they name its new one. */
bool liburcu_pass_locks_to_child(int old_id);

/*
 * Takes both locks, which must be known, or neither. They may be in any order, so it waits only for
 * the `first`; try again with the other.
 */
bool liburcu_take_locks(unsigned wait_ms, size_t first);
void liburcu_drop_locks(void);

#endif
