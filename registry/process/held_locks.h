/* Tells who holds the locks of the dynamic loader and of liburcu. */
#ifndef REGISTRY_PROCESS_HELD_LOCKS_H
#define REGISTRY_PROCESS_HELD_LOCKS_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Lists up to `room` mutexes of this kind in the object's own data, and returns their number. */
size_t held_locks_find(const struct dl_phdr_info *object, int kind, pthread_mutex_t **found,
                       size_t room);

/* How a mutex names this thread, and whom it names now, or 0. */
int held_locks_own_name(void);
int held_locks_owner(const pthread_mutex_t *mutex);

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

/* Whether the holder of a plain mutex is seen to wait for one that this thread holds. */
bool held_locks_holder_awaits(const pthread_mutex_t *mutex, const pthread_mutex_t *own);

/* In a new child: what has become of a plain mutex. */
enum lock_fate {
    LOCK_IS_IN_ORDER, /* free, or held by a thread that lives */
    LOCK_IS_ORPHAN,   /* held by a thread of the parent */
    LOCK_IS_IN_DOUBT  /* that could not be told by the deadline */
};
enum lock_fate held_locks_fate(pthread_mutex_t *mutex, int64_t deadline);

/* Makes this thread the holder of what was held in the parent. */
void held_locks_adopt(pthread_mutex_t *mutex);

#endif
