/* Tells which locks of the dynamic loader or of liburcu this thread holds. */
#ifndef REGISTRY_PROCESS_HELD_LOCKS_H
#define REGISTRY_PROCESS_HELD_LOCKS_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

/* Lists up to `room` mutexes of this kind in the object's own data, and returns their number. */
size_t held_locks_find(const struct dl_phdr_info *object, int kind, pthread_mutex_t **found,
                       size_t room);

/* Whether any thread, living or not, holds a plain mutex there. */
bool held_locks_exist(const struct dl_phdr_info *object);

/* What these bytes say, read as a plain mutex. */
enum lock_look {
    LOOKS_LIKE_NO_LOCK,
    LOOKS_FREE,
    LOOKS_HELD,
    LOOKS_HALF_TAKEN /* with no owner noted; an int of 1 or 2 before zeros looks the same */
};
enum lock_look held_locks_look_at(const pthread_mutex_t *place);

/* In a new child: frees a plain mutex that a thread of the parent held, and wakes its waiters. */
void held_locks_free_orphan(pthread_mutex_t *place);

#endif
