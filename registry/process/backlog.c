/* Keeps what is retired within bounds, and explains what holds it up. */
#include "registry/process/registry_state.h"

/* A message names this many; plugreg_list gives them all. */
#define NAMED_MAX 16

struct description {
    char **why;
    size_t count;
};

static void describe(const struct retired *retired, void *user)
{
    struct description *description = user;
    if (description->count++ >= NAMED_MAX)
        return;
    unsigned long pins;
    const char *reason = reclaimer_reason_locked(retired, &pins);
    plugreg_why_append(description->why, "; %s: %s: %s", retired->name, retired->path, reason);
    if (pins)
        plugreg_why_append(description->why, " (%lu pin%s)", pins, pins == 1 ? "" : "s");
}

void backlog_describe_locked(const struct reclaim_owner *owner, char **why)
{
    struct description description = {why, 0};
    reclaimer_visit_locked(owner, describe, &description);
    if (description.count > NAMED_MAX)
        plugreg_why_append(why, "; and %zu more", description.count - NAMED_MAX);
}

enum plugreg_status backlog_fail_timeout_locked(unsigned timeout_ms, char **why)
{
    const char *obstacle = grace_obstacle_locked();
    if (obstacle)
        return plugreg_fail(why, PLUGREG_UNAVAILABLE, "%s", obstacle);
    return plugreg_fail(why, PLUGREG_TIMEOUT, "not everything was closed within %u ms", timeout_ms);
}

enum plugreg_status backlog_wait_for_library(char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    if (!reclaimer_wait_for_room_locked(PLUGREG_BACKLOG_MAX, clock_after_ms(PLUGREG_WAIT_MS))) {
        status = plugreg_fail(why, PLUGREG_BACKLOG_FULL,
                              "%d retired plugins are not closed yet, which is the limit",
                              PLUGREG_BACKLOG_MAX);
        backlog_describe_locked(NULL, why);
    }
    writer_unlock();
    return status;
}

enum plugreg_status backlog_wait_for_memory(char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    if (!grace_memory_wait_for_room_locked(clock_after_ms(PLUGREG_WAIT_MS))) {
        const char *obstacle = grace_obstacle_locked();
        status = plugreg_fail(why, PLUGREG_BACKLOG_FULL,
                              "%zu MiB of retired memory is not freed yet, which is the limit: %s",
                              GRACE_MEMORY_MAX >> 20,
                              obstacle ? obstacle : "some thread has not left its read section");
    }
    writer_unlock();
    return status;
}
