/* Moves an instance through the states in instance.h. */
#include "registry/plugins/instance.h"

#include "atomics/at_load.h"
#include "atomics/sections.h"
#include "registry/process/process.h"

/* A finish that is under way on this thread. Its hook may cause another. */
struct finishing {
    const struct instance *instance;
    const struct finishing *outer;
};

CDS_LIST_HEAD(all_instances);
static _Thread_local const struct finishing *finishing;

static const struct instance *finishing_in(const struct plugreg *registry)
{
    const struct finishing *at = finishing;
    while (at && at->instance->owner->registry != registry)
        at = at->outer;
    return at ? at->instance : NULL;
}

bool instance_is_finishing_here(const struct plugreg *registry)
{
    return finishing_in(registry);
}

static void enlist_locked(struct instance *instance)
{
    struct plugreg *registry = instance->owner->registry;
    instance->state = INSTANCE_STARTING;
    instance->references = 1;
    instance->retired.owner = instance->owner;
    instance->retired.reclaim_unlocking = instance_reclaim_unlocking;
    if (registry) {
        instance->retired.backlog = &registry->backlog;
        pins_init_locked(instance->retired.pins);
        registry_retain_locked(registry);
    }
    cds_list_add_tail(&instance->in_owner, &instance->owner->instances);
    cds_list_add_tail(&instance->in_process, &all_instances);
}

static void delist_locked(struct instance *instance)
{
    struct plugreg *registry = instance->owner->registry;
    cds_list_del(&instance->in_owner);
    cds_list_del(&instance->in_process);
    instance->is_gone = true;
    if (!registry)
        return;
    if (instance->state == INSTANCE_CLOSING)
        backlog_remove_locked(&instance->retired);
    pins_release_locked(instance->retired.pins);
}

void instance_unreference_locked(struct instance *instance)
{
    if (--instance->references)
        return;
    struct plugreg *registry = instance->owner->registry;
    instance->kind->free_locked(instance);
    if (registry)
        registry_release_locked(registry);
}

static enum plugreg_status start_unlocking(struct instance *instance, const void *user, char **why)
{
    static uint64_t starts;
    struct visit visit;
    enlist_locked(instance);
    instance->age = ++starts;
    gate_join_locked(&visit, instance);
    writer_unlock();
    enum plugreg_status status = instance->kind->start(instance, user, why);
    writer_lock();
    gate_leave_locked(&visit);
    if (status) {
        delist_locked(instance);
        if (instance->owner->registry)
            registry_release_locked(instance->owner->registry);
        return status;
    }
    instance->state = INSTANCE_READY;
    instance->uses = 1;
    /* It counts as newer than all that its own start hook started. */
    instance->age = ++starts;
    cds_list_del(&instance->in_process);
    cds_list_add_tail(&instance->in_process, &all_instances);
    return PLUGREG_OK;
}

static struct instance *find_locked(const struct instance *fresh)
{
    struct instance *instance;
    OWNER_EACH (instance, fresh->owner)
        if (fresh->key && instance->key == fresh->key)
            return instance;
    return NULL;
}

/*
 * If another thread is waiting to close a retired instance, a get gives it some time, and then
 * starts a fresh one. It revives the instance after all if that takes too long, since the close may
 * be waiting for this very thread's pin; and at once in a read section, which the close surely
 * waits for.
 */
static bool may_use_locked(const struct instance *instance, bool has_waited)
{
    return instance->state == INSTANCE_READY ||
           (instance->state == INSTANCE_RETIRED &&
            (!gate_has_other_locked(&instance->retired) || has_waited || sections_inside()));
}

/* For an instance that cannot be used now. It may be gone afterwards. */
static enum plugreg_status wait_for_locked(const struct instance *instance,
                                           const struct instance *fresh, int64_t deadline,
                                           char **why)
{
    const char *path = fresh->retired.path;
    if (gate_is_taken_locked(instance))
        return gate_pass_locked(instance, 0,
                                instance->state == INSTANCE_STARTING
                                    ? "that library's own init hook"
                                    : "that library's own fini hook",
                                why);
    if (instance->state == INSTANCE_STARTING)
        return plugreg_fail(why, PLUGREG_INIT_FAILED,
                            "this process was forked while a thread was initialising %s", path);
    bool is_revivable = instance->spec == fresh->spec;
    grace_hurry_locked();
    if (writer_wait_locked(deadline) || is_revivable)
        return PLUGREG_OK;
    /* It is left from a removed slot of the same name, whose hooks were others. */
    return plugreg_fail(why, PLUGREG_TIMEOUT,
                        "%s cannot be initialised again, since its earlier use was not finalised "
                        "within %d ms",
                        path, PLUGREG_WAIT_MS);
}

enum plugreg_status instance_get_unlocking(struct instance *fresh, const void *user,
                                           struct instance **result, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    *result = NULL;
    for (int64_t deadline = 0; !status;) {
        /* Whoever removed the owner may have freed what its hooks use. */
        if (fresh->spec != fresh->owner->spec)
            return plugreg_fail(why, PLUGREG_INVALID, "%s has been removed", fresh->retired.name);
        struct instance *known = find_locked(fresh);
        if (!known) {
            status = start_unlocking(fresh, user, why);
            *result = status ? NULL : fresh;
            break;
        }
        if (known->spec == fresh->spec &&
            may_use_locked(known, deadline && clock_now() >= deadline)) {
            instance_use_locked(*result = known);
            break;
        }
        deadline = deadline ? deadline : clock_after_ms(PLUGREG_WAIT_MS);
        status = wait_for_locked(known, fresh, deadline, why);
    }
    return status;
}

bool instance_exists_locked(const struct instance *instance)
{
    const struct instance *other;
    cds_list_for_each_entry_reverse (other, &all_instances, in_process)
        if (other == instance)
            return true;
    return false;
}

void instance_use_locked(struct instance *instance)
{
    if (instance->state == INSTANCE_RETIRED && instance->retired.backlog)
        backlog_remove_locked(&instance->retired);
    instance->state = INSTANCE_READY;
    instance->uses++;
}

bool instance_drop_locked(struct instance *instance)
{
    static uint64_t retirements;
    if (--instance->uses)
        return false;
    instance->state = INSTANCE_RETIRED;
    /* A drain that waits for a finish hook also waits for what that hook retires. */
    const struct instance *cause = finishing_in(instance->owner->registry);
    if (instance->retired.backlog)
        backlog_add_locked(&instance->retired, instance->was_published,
                           cause ? cause->retired.serial : ++retirements);
    return true;
}

enum plugreg_status instance_finish_unlocking(struct instance *instance, bool hosts_present,
                                              char **why)
{
    struct plugreg *registry = instance->owner->registry;
    bool is_destroyed = registry && registry->gone;
    bool calls_hook = instance->needs_finish && hosts_present && !is_destroyed;
    struct finishing frame = {instance, finishing};
    finishing = &frame;
    instance->state = INSTANCE_CLOSING;
    struct visit visit;
    gate_join_locked(&visit, instance);
    process_work_begin_locked();
    if (instance->kind->let_go_unlocking && !instance->kind->let_go_unlocking(instance))
        calls_hook = false;
    calls_hook &= !registry || !registry->gone;
    writer_unlock();
    enum plugreg_status status = calls_hook ? instance->kind->finish(instance, why) : PLUGREG_OK;

    /*
     * Let waiting gets go on before the library is closed. One in a constructor holds the loader's
     * lock, so it could not wait for our dlclose.
     */
    writer_lock();
    instance->needs_finish &= !calls_hook;
    if (instance->needs_finish && registry)
        registry->unfinished++;
    instance->key = 0;
    gate_leave_locked(&visit);
    writer_wake_locked();
    writer_unlock();

    /* Code that was not finalised may still be running. */
    if (!instance->needs_finish)
        plugreg_library_close(instance->library);
    else if (!is_destroyed)
        plugreg_log(NULL, PLUGREG_LOG_WARNING, instance->retired.name,
                    "%s gets no fini and stays mapped, since %s", instance->retired.path,
                    hosts_present ? "a change of its parameters cannot be waited for"
                                  : "the hook's library has been unloaded");
    if (instance->kind->library_closed)
        instance->kind->library_closed();
    writer_lock();
    process_work_end_locked();
    finishing = frame.outer;
    delist_locked(instance);
    instance_unreference_locked(instance);
    return status;
}

/* A hook that another thread was running can be neither completed nor undone in the child. */
static void forget_other_threads_locked(void)
{
    struct instance *instance, *next;
    cds_list_for_each_entry_safe (instance, next, &all_instances, in_process) {
        bool is_own = gate_is_taken_locked(instance) || gate_is_taken_locked(&instance->retired);
        if (!is_own &&
            (instance->state == INSTANCE_CLOSING ||
             (instance->state == INSTANCE_STARTING && instance->kind->restarts_after_fork))) {
            delist_locked(instance);
            instance_unreference_locked(instance);
        }
    }
}

static void instances_init(void)
{
    static struct fork_hook hook = {.reset_locked = forget_other_threads_locked};
    process_on_fork(&hook);
}
AT_LOAD(STAGE_SERVICES, instances_init);
