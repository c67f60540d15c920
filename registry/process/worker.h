/* A background thread that starts on demand and is gone when idle. Nobody ever joins it. */
#ifndef REGISTRY_PROCESS_WORKER_H
#define REGISTRY_PROCESS_WORKER_H

#include "registry/process/writer_lock.h"

struct worker {
    const char *name;
    /* Does some work. False when there was none. */
    bool (*step_unlocking)(void);
    /* Under the writer lock. */
    pthread_cond_t wake;
    bool running, idle;
};

/* Starts the thread, or wakes it if idle. Returns 0 or pthread_create's error. */
int worker_start_locked(struct worker *worker);

/* For a step: sleeps until the deadline or until worker_interrupt_locked. */
void worker_pause_locked(struct worker *worker, int64_t deadline);
void worker_interrupt_locked(struct worker *worker);

/*
 * For a step: bracket work that may take long. Meanwhile the worker counts as not running, so a
 * start makes another thread. If one was made, this thread ends with its step.
 */
void worker_step_aside_locked(struct worker *worker);
void worker_step_back_locked(struct worker *worker);

void worker_reset_after_fork_locked(struct worker *worker);

#endif
