/* Reads the values that another thread has set with pthread_setspecific. */
#ifndef REGISTRY_BASE_THREAD_KEYS_H
#define REGISTRY_BASE_THREAD_KEYS_H

#include <pthread.h>
#include <stdbool.h>

/*
 * True only if it is certain that no such thread lives in this process, or that it has this value
 * under no key. A thread that has the value must be unable to end during the call.
 */
bool thread_keys_lack(pthread_t thread, const void *value);

#endif
