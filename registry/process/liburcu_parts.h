/* Finds liburcu's locks and its records of readers, which it does not export. */
#ifndef REGISTRY_PROCESS_LIBURCU_PARTS_H
#define REGISTRY_PROCESS_LIBURCU_PARTS_H

#include "atomics/records.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

#define LIBURCU_LOCKS 2

/* The copies of plugreg on one liburcu share this, so its layout never changes. */
struct liburcu_parts {
    /* Written under liburcu's locks. What was not found is NULL. */
    pthread_mutex_t *locks[LIBURCU_LOCKS]; /* those of its fork handlers, in any order */
    struct records records;
    bool were_sought; /* published after those */

    bool is_lost; /* a fork has left liburcu unfit for use; written only in a new child */
};

/* At load. `shared` is that of an earlier copy on the same liburcu, or NULL. */
void liburcu_parts_set_up(const struct dl_phdr_info *object, struct liburcu_parts *shared);

/* Whether this copy of plugreg is the first on its liburcu. */
bool liburcu_parts_are_own(void);

/* The parts as they are now, and once they have been sought. That waits for liburcu's locks. */
struct liburcu_parts *liburcu_parts(void);
const struct liburcu_parts *liburcu_parts_seek(void);
/* The same for a thread that has the locks. It does nothing unless the thread has read. */
void liburcu_parts_seek_with_locks(void);

/* Whether this is known to be one of the locks of liburcu's fork handlers. */
bool liburcu_is_fork_lock(const pthread_mutex_t *mutex);

/* Whether that thread holds those locks. They need not have been sought.
 */
bool liburcu_is_locked_by(int thread);
/* In a child: the same for the id that the forking thread had. If so, they name its new one. */
bool liburcu_pass_locks_to_child(int old_id);

/*
 * Takes both locks, which must be known, or neither. Their order is not known, so it waits only for
 * the `first`; try again with the other.
 */
bool liburcu_take_locks(unsigned wait_ms, size_t first);
void liburcu_drop_locks(void);

#endif
