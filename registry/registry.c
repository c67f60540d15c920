#include "registry/process/registry_state.h"

#include "atomics/sections.h"
#include "registry/loading/hosts.h"
#include "registry/params/params.h"
#include "registry/process/process.h"
#include "registry/slots/slot.h"
#include "registry/vendors/list.h"
#include "registry/watch/watch.h"

#include <stdlib.h>

enum plugreg_status plugreg_create_from(const void *caller, const struct plugreg_options *options,
                                        struct plugreg **result, char **why)
{
    if (!result)
        return fail_null(why, "plugreg_create");
    *result = NULL;
    struct plugreg_options own;
    enum plugreg_status status = plugreg_options_copy(&own, sizeof own, options, why);
    if (status)
        return status;
    struct plugreg *registry = aligned_alloc(_Alignof(struct plugreg), sizeof *registry);
    if (!registry)
        return fail_no_memory(why);
    *registry = (struct plugreg){
        .owner = {.hold = hosts_hold, .release = hosts_release},
        .logger = own.logger,
        .references = 1,
    };
    CDS_INIT_LIST_HEAD(&registry->slot_list);
    CDS_INIT_LIST_HEAD(&registry->update_list);
    hosts_set(&registry->hosts, HOST_MAKER, caller);
    hosts_set(&registry->hosts, HOST_LOGGER, CODE_ADDRESS(own.logger.write));
    log_read_environment();
    process_renew_exit_hook();
    *result = registry;
    return PLUGREG_OK;
}

static void registry_free(struct retired_memory *memory)
{
    struct plugreg *registry = caa_container_of(memory, struct plugreg, memory);
    slots_free_all_locked(registry);
    vendors_free_all(registry);
    free(registry);
}

void registry_retain_locked(struct plugreg *registry)
{
    registry->references++;
}

void registry_release_locked(struct plugreg *registry)
{
    if (!--registry->references)
        grace_retire_locked(&registry->memory, sizeof *registry, registry_free);
}

const char *registry_cannot_wait_locked(const struct plugreg *registry)
{
    if (sections_inside())
        return "inside a read section";
    return reclaimer_closing_here_locked(&registry->owner) ? "inside a fini hook or a destructor"
                                                           : NULL;
}

enum plugreg_status plugreg_drain(struct plugreg *registry, unsigned timeout_ms, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    int64_t deadline = clock_after_ms(timeout_ms);
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    const char *place = registry_cannot_wait_locked(registry);
    if (place) {
        status = plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                              "a drain %s would wait for itself; drain after leaving it", place);
    } else if (!reclaimer_drain_locked(&registry->owner, deadline)) {
        status = backlog_fail_timeout_locked(timeout_ms, why);
        backlog_describe_locked(&registry->owner, why);
    } else if (!grace_memory_flush_locked(deadline)) {
        status = backlog_fail_timeout_locked(timeout_ms, why);
        plugreg_why_append(why, "; retired memory waits for the read sections that are open");
    }
    writer_unlock();
    return status;
}

/* A destructor also runs at exit, where threads still read. Leak checkers find it on this list. */
static void leave_standing_locked(struct plugreg *registry)
{
    static struct retired_memory *standing;
    registry->owner.gone = true;
    registry->memory.next = standing;
    standing = &registry->memory;
}

void plugreg_destroy(struct plugreg *registry)
{
    if (!registry)
        return;
    writer_lock();
    if (process_exiting_locked()) {
        leave_standing_locked(registry);
        writer_unlock();
        return;
    }
    registry->destroying = true;
    vendors_retire_all_locked(registry);
    params_close_locked(registry);
    bool can_wait = !registry_cannot_wait_locked(registry);
    int64_t deadline = clock_after_ms(can_wait ? PLUGREG_WAIT_MS : 0);
    slots_remove_all_locked(registry);
    watch_settle_locked(registry, deadline);

    char *held = NULL;
    if (!reclaimer_drain_locked(&registry->owner, deadline))
        backlog_describe_locked(&registry->owner, &held);
    writer_unlock();
    if (held)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL,
                    "the registry was destroyed while in use, and will run no more fini hooks%s",
                    held);
    free(held);
    params_sweep();

    writer_lock();
    registry->owner.gone = true;
    registry_release_locked(registry);
    grace_memory_flush_locked(deadline);
    writer_unlock();
}
