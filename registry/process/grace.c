/* The thread that runs grace periods, and the queue of memory that waits for them. */
#include "registry/process/grace.h"

#include "atomics/sections.h"
#include "registry/process/period.h"
#include "registry/process/reclaimer.h"
#include "registry/process/worker.h"

#include <plugreg/registry.h>

#include <stdlib.h>

/* A period interrupts every running thread, so writes that come close together share one. */
#define BATCH_MS 2

static bool step_unlocking(void);

/* All of these are under the writer lock. */
static struct worker worker = {.name = "plugreg-grace", .step_unlocking = step_unlocking};
/* Periods are numbered from 1, and a ticket is the number of the period that it waits for. */
static uint64_t wanted, started, ended;
static bool hurried, abandoned;
static bool resetting; /* a new child's resets are running, and must start no thread */
static const char *obstacle;

static struct retired_memory *oldest, *newest;
static size_t retired_size;

static void release_memory_locked(void)
{
    while (oldest && oldest->ticket <= ended) {
        struct retired_memory *memory = oldest;
        oldest = memory->next;
        retired_size -= memory->size;
        memory->release(memory);
    }
}

static bool step_unlocking(void)
{
    if (ended >= wanted)
        return false;
    if (!hurried)
        worker_pause_locked(&worker, clock_after_ms(BATCH_MS));
    hurried = false;
    started++;
    writer_unlock();
    bool synchronized = period_wait();
    writer_lock();
    if (synchronized) {
        ended = started;
        obstacle = NULL;
        release_memory_locked();
        reclaimer_wake_locked();
    } else {
        started = ended;
        obstacle = "membarrier(2) has been denied since liburcu was loaded";
    }
    writer_wake_locked();
    return synchronized;
}

static void start_locked(void)
{
    if (abandoned || resetting || ended >= wanted)
        return;
    if (!worker.running)
        obstacle = NULL;
    if (worker_start_locked(&worker))
        obstacle = "no thread could be started to wait for readers";
}

uint64_t grace_request_locked(void)
{
    /* A period that has begun may have missed a section that is open now. */
    uint64_t ticket = started + 1;
    /* After a period that failed or was lost to a fork, an earlier ticket may be the higher. */
    if (wanted < ticket)
        wanted = ticket;
    start_locked();
    return wanted;
}

bool grace_passed_locked(uint64_t ticket)
{
    return ticket <= ended;
}

void grace_hurry_locked(void)
{
    if (obstacle && worker.running)
        return;
    hurried = wanted > started;
    start_locked();
    if (hurried)
        worker_interrupt_locked(&worker);
}

const char *grace_obstacle_locked(void)
{
    return abandoned ? "this process was forked, and could not take liburcu over from the parent's "
                       "threads, so it never reclaims"
                     : obstacle;
}

void grace_retire_locked(struct retired_memory *memory, size_t size,
                         void (*release)(struct retired_memory *memory))
{
    *memory = (struct retired_memory){NULL, release, grace_request_locked(), size};
    *(oldest ? &newest->next : &oldest) = memory;
    newest = memory;
    retired_size += size;
}

static void free_block(struct retired_memory *block)
{
    free(block);
}

void grace_free_locked(struct retired_memory *block, size_t size)
{
    grace_retire_locked(block, size, free_block);
}

void pool_retire_locked(struct pool *pool)
{
    struct retired_memory *memory = pool ? pool_as_retired(pool) : NULL;
    if (memory)
        grace_retire_locked(memory, memory->size, memory->release);
}

static bool wait_locked(int64_t deadline)
{
    grace_hurry_locked();
    return !grace_obstacle_locked() && writer_wait_locked(deadline);
}

enum plugreg_status grace_wait_for_room(char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    int64_t deadline = retired_size < GRACE_MEMORY_MAX ? 0 : clock_after_ms(PLUGREG_WAIT_MS);
    while (retired_size >= GRACE_MEMORY_MAX && wait_locked(deadline))
        continue;
    if (retired_size >= GRACE_MEMORY_MAX)
        status =
            plugreg_fail(why, PLUGREG_BACKLOG_FULL,
                         "%zu MiB of retired memory is not freed yet, which is the limit: %s",
                         GRACE_MEMORY_MAX >> 20,
                         grace_obstacle_locked() ? grace_obstacle_locked()
                                                 : "some thread has not left its read section");
    writer_unlock();
    return status;
}

bool grace_memory_flush_locked(int64_t deadline)
{
    uint64_t ticket = oldest ? newest->ticket : 0;
    while (!grace_passed_locked(ticket))
        if (!wait_locked(deadline))
            return false;
    return true;
}

void grace_reset_after_fork_locked(void)
{
    worker_reset_after_fork_locked(&worker);
    resetting = true;
    started = ended;
}

/* No thread is started here: most children exec, and the rest start one with their first write. */
void grace_finish_fork_locked(void)
{
    resetting = false;
}

void grace_abandon_locked(void)
{
    abandoned = true;
    sections_abandon();
}

bool grace_abandoned_locked(void)
{
    return abandoned;
}
