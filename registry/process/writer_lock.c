/* The writer lock, and the condition that its holders wait on. */
#include "registry/process/writer_lock.h"

#include "atomics/at_load.h"
#include "registry/base/cancellation.h"

#include <plugreg/adapter.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;

void writer_lock(void)
{
    cancellation_defer();
    pthread_mutex_lock(&mutex);
}

void writer_unlock(void)
{
    pthread_mutex_unlock(&mutex);
    cancellation_allow();
}

void plugreg_lock(void)
{
    writer_lock();
}

void plugreg_unlock(void)
{
    writer_unlock();
}

void writer_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool writer_wait_on_locked(pthread_cond_t *condition, int64_t deadline)
{
    if (clock_now() >= deadline)
        return false;
    struct timespec until = {deadline / NS_PER_SECOND, deadline % NS_PER_SECOND};
    pthread_cond_timedwait(condition, &mutex, &until);
    return true;
}

bool writer_wait_locked(int64_t deadline)
{
    return writer_wait_on_locked(&changed, deadline);
}

void writer_wake_locked(void)
{
    pthread_cond_broadcast(&changed);
}

/* The parent's waiters do not exist in the child, and a broadcast would wait for them. */
void writer_reset_after_fork_locked(void)
{
    writer_condition_init(&changed);
}

static void writer_lock_init(void)
{
    writer_condition_init(&changed);
}
AT_LOAD(STAGE_LOCKS, writer_lock_init);
