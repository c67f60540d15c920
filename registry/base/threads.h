/* The threads of this process, as /proc shows them. */
#ifndef REGISTRY_BASE_THREADS_H
#define REGISTRY_BASE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* 0 without /proc. */
unsigned threads_count(void);

struct thread_state {
    long id;
    char name[16];
    char letter;    /* of its state, as ps shows it; 0 if the thread is gone */
    uint64_t ticks; /* of CPU time */
};

/* Whether `test` holds for every thread. False if they cannot be read. */
bool threads_all(bool (*test)(const struct thread_state *thread, void *user), void *user);

/* Whether that thread is seen to be blocked on this futex. */
bool threads_waits_on(long id, const int *futex);

/*
 * On the main thread: waits until each other thread has slept, ended or run for a whole tick. It
 * has then left any short stretch of code that it was in. False without /proc, or once `pause_once`
 * is.
 */
bool threads_await_progress(bool (*pause_once)(void *user), void *user);

#endif
