/*
 * Who finishes a retired instance: the reclaimer's thread, or a host's in a close, a drain or a
 * destroy. That thread first claims it, by entering the gate of its `retired`.
 */
#include "registry/plugins/instance.h"
#include "registry/process/process.h"

#include <stdlib.h>

#include <urcu/compiler.h>

static struct instance *instance_of(struct retired *retired)
{
    return caa_container_of(retired, struct instance, retired);
}

static bool may_close_locked(const struct instance *instance)
{
    return instance->state == INSTANCE_RETIRED && !process_exiting_locked() &&
           !gate_has_other_locked(instance->retired.backlog);
}

static bool may_claim_locked(const struct instance *instance)
{
    return may_close_locked(instance) && !gate_is_taken_locked(&instance->retired);
}

/*
 * Claims the instance, which keeps others from closing it, and closes it if it becomes unreachable
 * by the deadline. `hosts_present` is NULL unless the caller holds the hosts. The caller has a
 * reference.
 */
static void claim_unlocking(struct instance *instance, const bool *hosts_present, int64_t deadline)
{
    struct retired *retired = &instance->retired;
    struct visit claim;
    struct holds holds = {.count = 0};
    gate_join_locked(&claim, retired);

    bool present =
        hosts_present ? *hosts_present : hosts_hold_unlocking(&holds, instance->hosts, NULL);
    while (may_close_locked(instance) && !retired_is_unreachable_locked(retired) &&
           retired_wait_locked(retired, deadline))
        continue;
    if (may_close_locked(instance) && retired_is_unreachable_locked(retired))
        instance_finish_unlocking(instance, present, NULL);
    gate_leave_locked(&claim);
    writer_wake_locked();
    hosts_release_unlocking(&holds);
}

/*
 * The hosts are held before the claim. Holding waits for the loader's lock, so a host that is in
 * its destructor finds all of its plugins unclaimed, and closes them itself.
 */
void instance_reclaim_unlocking(struct retired *retired)
{
    struct instance *instance = instance_of(retired);
    struct holds holds;
    instance->references++;
    bool present = hosts_hold_unlocking(&holds, &instance->owner->registry->hosts, instance->hosts);
    if (may_claim_locked(instance))
        claim_unlocking(instance, &present, 0);
    instance_unreference_locked(instance);
    hosts_release_unlocking(&holds);
}

static enum plugreg_status explain_locked(const struct instance *instance, unsigned timeout_ms,
                                          char **why)
{
    const struct retired *retired = &instance->retired;
    if (instance->is_gone && !instance->needs_finish)
        return PLUGREG_OK;
    if (instance->is_gone)
        return plugreg_fail(why, PLUGREG_UNAVAILABLE,
                            "%s: %s got no fini and stays mapped, since its registry was destroyed "
                            "or the hook's library unloaded",
                            retired->name, retired->path);
    if (instance->state == INSTANCE_READY)
        return plugreg_fail(why, PLUGREG_IN_USE, "%s: %s is also prepared, or serves again",
                            retired->name, retired->path);
    enum plugreg_status status = reclaimer_fail_locked(retired, timeout_ms, why);
    retired_describe_locked(retired, why);
    return status;
}

enum plugreg_status instance_close_unlocking(struct instance *instance, unsigned timeout_ms,
                                             char **why)
{
    int64_t deadline = timeout_ms ? clock_after_ms(timeout_ms) : 0;
    instance->references++;
    do {
        if (may_claim_locked(instance))
            claim_unlocking(instance, NULL, deadline);
    } while (!instance->is_gone && instance->state != INSTANCE_READY && !process_exiting_locked() &&
             retired_wait_locked(&instance->retired, deadline));
    enum plugreg_status status = explain_locked(instance, timeout_ms, why);
    if (!instance->is_gone)
        reclaimer_wake_locked();
    instance_unreference_locked(instance);
    return status;
}

static bool is_closable_locked(const struct instance *instance)
{
    return may_claim_locked(instance) && retired_is_unreachable_locked(&instance->retired);
}

/* One that was retired up to `serial`: the first that can be closed, else the last. */
static struct instance *next_to_drain_locked(const struct backlog *backlog, uint64_t serial)
{
    struct retired *retired, *found = NULL;
    cds_list_for_each_entry (retired, &backlog->retired, link) {
        if (retired->serial > serial)
            continue;
        found = retired;
        if (is_closable_locked(instance_of(retired)))
            break;
    }
    return found ? instance_of(found) : NULL;
}

enum plugreg_status instances_drain_unlocking(struct plugreg *registry, unsigned timeout_ms,
                                              char **why)
{
    int64_t deadline = clock_after_ms(timeout_ms);
    uint64_t serial = 0;
    const struct retired *retired;
    cds_list_for_each_entry (retired, &registry->backlog.retired, link)
        serial = retired->serial > serial ? retired->serial : serial;
    for (struct instance *next; (next = next_to_drain_locked(&registry->backlog, serial));) {
        if (is_closable_locked(next)) {
            instance_close_unlocking(next, 0, NULL);
        } else if (process_exiting_locked() || !retired_wait_locked(&next->retired, deadline)) {
            enum plugreg_status status = reclaimer_fail_locked(&next->retired, timeout_ms, why);
            backlog_describe_locked(&registry->backlog, why);
            return status;
        }
    }
    return instances_check_finished_locked(registry, &registry->unfinished_drained, why);
}

enum plugreg_status instances_check_finished_locked(const struct plugreg *registry, size_t *known,
                                                    char **why)
{
    size_t count = registry->unfinished - *known;
    *known = registry->unfinished;
    return count ? plugreg_fail(
                       why, PLUGREG_UNAVAILABLE,
                       "%zu plugin%s got no fini, since the hook's library had been unloaded",
                       count, count > 1 ? "s" : "")
                 : PLUGREG_OK;
}

static struct instance *newest_before_locked(const struct closing *closing, uint64_t age)
{
    struct instance *instance;
    cds_list_for_each_entry_reverse (instance, &all_instances, in_process)
        if (instance->owner->registry == closing->registry && instance->age < age &&
            (!closing->includes_locked || closing->includes_locked(instance, closing->user)))
            return instance;
    return NULL;
}

/*
 * Waits for the finis that are running. A thread that has only claimed an instance is not waited
 * for, since it gives the claim up when it sees the destroy.
 */
static enum plugreg_status wait_for_finis_locked(const struct closing *closing, char **why)
{
    for (;;) {
        const struct instance *running = NULL;
        struct retired *retired;
        cds_list_for_each_entry (retired, &closing->registry->backlog.retired, link) {
            const struct instance *instance = instance_of(retired);
            if (gate_is_taken_locked(instance) &&
                (!closing->includes_locked || closing->includes_locked(instance, closing->user)))
                running = instance;
        }
        enum plugreg_status status =
            running ? gate_pass_locked(running, closing->gate_rules, "a fini hook", why)
                    : PLUGREG_OK;
        if (status || !running)
            return status;
    }
}

/*
 * An instance that is still ready is waited for too. It belongs to a load that the destroy has
 * overtaken, which will soon drop it.
 */
static enum plugreg_status close_one_unlocking(struct closing *closing, struct instance *instance,
                                               char **why)
{
    if (instance->state == INSTANCE_STARTING)
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK, "%s: the init hook of %s has not returned",
                            instance->retired.name, instance->retired.path);
    instance->references++;
    /* Another thread's dlclose may be waiting for the loader's lock. */
    while (!is_closable_locked(instance) && !instance->is_gone && !process_exiting_locked() &&
           !(instance->state == INSTANCE_CLOSING && loader_lock_is_own()) &&
           retired_wait_locked(&instance->retired, closing->deadline))
        continue;
    int64_t began = clock_now();
    enum plugreg_status status = PLUGREG_OK;
    if (instance->state == INSTANCE_CLOSING)
        status = wait_for_finis_locked(closing, why);
    else if (instance_close_unlocking(instance, 0, NULL))
        status = explain_locked(instance, PLUGREG_WAIT_MS, why);
    closing->deadline += clock_now() - began;
    closing->has_closed |= instance->is_gone;
    instance_unreference_locked(instance);
    return status;
}

enum plugreg_status instances_close_unlocking(struct closing *closing, char **why)
{
    enum plugreg_status status = wait_for_finis_locked(closing, why);
    if (status)
        return status;
    /* A fini may drop the pin on a newer plugin, so go round again if this pass closed any. */
    char *reason = NULL;
    do {
        free(reason);
        reason = NULL;
        status = PLUGREG_OK;
        closing->has_closed = false;
        uint64_t age = UINT64_MAX;
        for (struct instance *instance; (instance = newest_before_locked(closing, age));) {
            age = instance->age;
            enum plugreg_status closed =
                close_one_unlocking(closing, instance, status ? NULL : &reason);
            status = status ? status : closed;
        }
    } while (status && closing->has_closed);
    if (status)
        plugreg_fail(why, status, "%s", message_or_text(reason, status));
    free(reason);
    return status;
}
