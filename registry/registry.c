/* The top: making, draining and destroying a registry. Nothing below includes this. */
#include "atomics/sections.h"
#include "registry/params/params.h"
#include "registry/process/environment.h"
#include "registry/process/observer.h"
#include "registry/process/process.h"
#include "registry/slots/slot.h"
#include "registry/vendors/list.h"
#include "registry/watch/watch.h"

#include <stdlib.h>

#include <urcu/compiler.h>

static void registry_free(struct retired_memory *memory)
{
    struct plugreg *registry = caa_container_of(memory, struct plugreg, memory);
    slots_free_all(registry);
    vendors_free_all(registry);
    free(registry);
}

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
        .hosts = hosts_of(
            (const void *[PLUGREG_HOSTS_MAX]){caller, PLUGREG_CODE_ADDRESS(own.logger.write)},
            NULL),
        .logger = own.logger,
        .maker = caller,
        .memory.release = registry_free,
        .references = 1,
    };
    CDS_INIT_LIST_HEAD(&registry->backlog.retired);
    CDS_INIT_LIST_HEAD(&registry->update_list);
    static uint64_t serials;
    writer_lock();
    registry->serial = ++serials;
    writer_unlock();
    environment_note();
    log_read_environment();
    process_renew_exit_hook();
    observer->created(registry);
    *result = registry;
    return PLUGREG_OK;
}

/* Where this thread is, if that keeps it from waiting for what the registry retired; else NULL. */
static const char *cannot_wait(const struct plugreg *registry)
{
    if (sections_inside())
        return "inside a read section";
    return instance_is_finishing_here(registry) ? "inside a fini hook or a destructor" : NULL;
}

enum plugreg_status plugreg_drain(struct plugreg *registry, unsigned timeout_ms, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    if (cannot_wait(registry))
        return plugreg_fail(why, PLUGREG_WOULD_DEADLOCK,
                            "a drain %s would wait for itself; drain after leaving it",
                            cannot_wait(registry));
    int64_t deadline = clock_after_ms(timeout_ms);
    writer_lock();
    enum plugreg_status status = instances_drain_unlocking(registry, timeout_ms, why);
    if (!status && !grace_memory_flush_locked(deadline)) {
        status = reclaimer_fail_locked(NULL, timeout_ms, why);
        plugreg_why_append(why, "; retired memory waits for the read sections that are open");
    }
    writer_unlock();
    return status;
}

/*
 * For a destroy during exit, as from a library's destructor. Other threads may still be reading, so
 * nothing is freed. The registry goes on a list, so that leak checkers do not report it.
 */
static enum plugreg_status leave_standing_locked(struct plugreg *registry)
{
    static struct retired_memory *standing;
    if (!registry->gone) {
        registry->memory.next = standing;
        standing = &registry->memory;
    }
    registry->gone = true;
    return PLUGREG_UNAVAILABLE;
}

/* Unpublishes everything, waits for the hooks that are running, and then runs the finis. */
static enum plugreg_status empty_unlocking(struct plugreg *registry, int64_t *deadline, char **why)
{
    registry->destroying = true;
    vendors_end_all_locked(registry);
    slots_remove_all_locked(registry);
    params_close_locked(registry);
    enum plugreg_status status = slots_finish_hooks_unlocking(registry, why);
    if (!status)
        status = params_wait_for_changes_locked(registry, why);

    struct closing closing = {.registry = registry,
                              .gate_rules = PLUGREG_GATE_GIVES_UP,
                              .deadline =
                                  clock_after_ms(cannot_wait(registry) ? 0 : PLUGREG_WAIT_MS)};
    enum plugreg_status close_status = instances_close_unlocking(&closing, status ? NULL : why);
    if (status || close_status)
        backlog_describe_locked(&registry->backlog, why);
    else
        close_status = instances_check_finished_locked(registry, &(size_t){0}, why);
    *deadline = closing.deadline;
    watch_settle_locked(registry, *deadline);
    if (close_status == PLUGREG_TIMEOUT && cannot_wait(registry))
        close_status = PLUGREG_WOULD_DEADLOCK;
    return status ? status : close_status;
}

enum plugreg_status plugreg_destroy(struct plugreg *registry)
{
    if (!registry)
        return PLUGREG_OK;
    observer->destroying(registry);
    writer_lock();
    if (registry->destroying || process_exiting_locked()) {
        enum plugreg_status status =
            registry->destroying ? PLUGREG_INVALID : leave_standing_locked(registry);
        writer_unlock();
        return status;
    }
    struct visit visit;
    int64_t deadline;
    char *why = NULL;
    gate_join_locked(&visit, &registry->backlog);
    enum plugreg_status status = empty_unlocking(registry, &deadline, &why);
    writer_unlock();
    if (status)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL,
                    "the registry was destroyed while in use, and will run no more fini hooks: %s",
                    message_or_text(why, status));
    free(why);
    why = NULL;
    params_sweep();

    writer_lock();
    registry->gone = true;
    gate_leave_locked(&visit);
    reclaimer_wake_locked();
    enum plugreg_status logger_status = gate_pass_locked(
        &registry->logger, PLUGREG_GATE_NESTS | PLUGREG_GATE_GIVES_UP, "a log callback", &why);
    registry_release_locked(registry);
    grace_memory_flush_locked(deadline);
    writer_unlock();
    if (logger_status)
        plugreg_log(NULL, PLUGREG_LOG_WARNING, NULL, "a registry was destroyed while in use: %s",
                    message_or_text(why, logger_status));
    free(why);
    return status ? status : logger_status;
}
