/*
 * A process whose main thread calls pthread_exit ends with its last thread. That must not be ours.
 */
#ifndef CONTROL_LAST_THREAD_H
#define CONTROL_LAST_THREAD_H

#include <stdbool.h>

/* Whether all threads that still run have this name. False if that cannot be told. */
bool last_threads_are_named(const char *name);

#endif
