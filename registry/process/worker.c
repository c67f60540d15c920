/* Starts a worker's thread, and runs its steps until there has been no work for a while. */
#include "registry/process/worker.h"

#include "registry/base/text.h"
#include "registry/process/environment.h"

#include <plugreg/adapter.h>

#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* Long enough that a burst of writes shares one thread. */
#define LINGER_MS 50

/* The worker that this thread serves. NULL once it has stepped aside. */
static _Thread_local struct worker *this_worker;

static void *worker_main(void *argument)
{
    struct worker *worker = this_worker = argument;
    pthread_setname_np(pthread_self(), worker->name);
    /* In any other locale, strerror and dlerror call getenv to choose a language. */
    uselocale(c_locale());
    writer_lock();
    while (this_worker) {
        environment_borrow_locked();
        if (worker->step_unlocking() || !this_worker)
            continue;
        int64_t deadline = clock_after_ms(LINGER_MS);
        worker->idle = true;
        while (worker->idle && writer_wait_on_locked(&worker->wake, deadline))
            continue;
        if (worker->idle)
            worker_step_aside_locked(worker);
    }
    environment_return_locked();
    writer_unlock();
    return NULL;
}

/*
 * A new thread inherits its cores and priority from the writer that starts it, which may be a
 * polling thread, bound to one core at a real-time priority. So it also gets the main thread's
 * cores, and the normal priority. If that is refused, it runs as it was made.
 */
static void leave_the_writers_core(pthread_t thread)
{
    cpu_set_t own, main_threads;
    if (!sched_getaffinity(0, sizeof own, &own) &&
        !sched_getaffinity(getpid(), sizeof main_threads, &main_threads)) {
        CPU_OR(&own, &own, &main_threads);
        pthread_setaffinity_np(thread, sizeof own, &own);
    }
    pthread_setschedparam(thread, SCHED_OTHER, &(struct sched_param){0});
}

/* The host's signals are not ours to receive, but its crash handlers must still run. */
int plugreg_thread_create(pthread_t *thread, void *(*run)(void *user), void *user)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(thread, NULL, run, user);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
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

    pthread_t thread;
    int error = plugreg_thread_create(&thread, worker_main, worker);
    if (error)
        return error;
    leave_the_writers_core(thread);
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

void worker_step_aside_locked(struct worker *worker)
{
    worker->running = worker->idle = false;
    this_worker = NULL;
    /* The step may have slept for long, so take the newest snapshot of the environment. */
    environment_borrow_locked();
}

void worker_step_back_locked(struct worker *worker)
{
    if (!worker->running)
        this_worker = worker;
    worker->running = true;
}

/* A hook that forks on the worker's own thread takes the worker along. */
void worker_reset_after_fork_locked(struct worker *worker)
{
    worker->running = this_worker == worker;
    worker->idle = false;
}
