#include "atomics/worker.h"

#include <signal.h>

/* Long enough that a burst of writes shares one thread. */
#define LINGER_MS 50

static _Thread_local struct worker *this_worker;

static void *worker_main(void *argument)
{
    struct worker *worker = this_worker = argument;
    pthread_setname_np(pthread_self(), worker->name);
    writer_lock();
    do {
        while (worker->step_locked())
            continue;
        int64_t deadline = clock_after_ms(LINGER_MS);
        worker->idle = true;
        while (worker->idle && writer_wait_on_locked(&worker->wake, deadline))
            continue;
    } while (!worker->idle);
    worker->running = worker->idle = false;
    writer_unlock();
    return NULL;
}

int worker_start_locked(struct worker *worker)
{
    if (worker->running) {
        if (worker->idle)
            pthread_cond_signal(&worker->wake);
        worker->idle = false;
        return 0;
    }
    writer_condition_init(&worker->wake);

    /* The host's signals are not ours to receive, but its crash handlers must still run. */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, worker_main, worker);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return error;
    pthread_detach(thread);
    worker->running = true;
    return 0;
}

void worker_pause_locked(struct worker *worker, int64_t deadline)
{
    writer_wait_on_locked(&worker->wake, deadline);
}

void worker_interrupt_locked(struct worker *worker)
{
    if (worker->running)
        pthread_cond_signal(&worker->wake);
}

/* A hook that forks on the worker's own thread takes the worker along. */
void worker_reset_after_fork_locked(struct worker *worker)
{
    worker->running = this_worker == worker;
    worker->idle = false;
}
