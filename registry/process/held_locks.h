/* Tells who holds the locks of the dynamic loader and of liburcu. */
#ifndef REGISTRY_PROCESS_HELD_LOCKS_H
#define REGISTRY_PROCESS_HELD_LOCKS_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

/* How a mutex names this thread, and whom it names now, or 0. */
int held_locks_own_name(void);
int held_locks_owner(const pthread_mutex_t *mutex);

/* Lists and counts up to `room` mutexes of this kind that `thread` holds in the object's data. */
size_t held_locks_find(const struct dl_phdr_info *object, int kind, int thread,
                       pthread_mutex_t **found, size_t room);

/* Whether any thread, living or not, holds a plain mutex there. */
bool held_locks_exist(const struct dl_phdr_info *object);

/* In a child: renames the owner of a mutex that the forking thread held. */
void held_locks_rename_in_child(pthread_mutex_t *mutex);

#endif
