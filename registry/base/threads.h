/* The threads of this process, as /proc shows them. */
#ifndef REGISTRY_BASE_THREADS_H
#define REGISTRY_BASE_THREADS_H

#include <stdbool.h>

/* Whether this thread is the only one. False without /proc. */
bool threads_are_one(void);

#endif
