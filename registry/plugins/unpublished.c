/* Instances for an adapter that no reader sees, so that the last use can finish one at once. */
#include "registry/plugins/instance.h"

#include <stdlib.h>

struct plugreg_instance {
    struct instance instance;
    const struct plugreg_instance_hooks *hooks;
};

static enum plugreg_status start(struct instance *instance, const void *user, char **why)
{
    return ((struct plugreg_instance *)instance)->hooks->start(user, why);
}

static enum plugreg_status finish(struct instance *instance, char **why)
{
    return ((struct plugreg_instance *)instance)->hooks->finish(why);
}

static void free_locked(struct instance *instance)
{
    free(instance);
}

static const struct instance_kind kind = {
    .start = start, .finish = finish, .free_locked = free_locked};

/* One owner serves all, since each has a key of its own. */
static struct owner adapters = {.instances = CDS_LIST_HEAD_INIT(adapters.instances)};

enum plugreg_status plugreg_instance_get(const struct plugreg_instance_hooks *hooks,
                                         const void *user, struct plugreg_instance **result,
                                         char **why)
{
    struct plugreg_instance *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return fail_no_memory(why);
    fresh->hooks = hooks;
    fresh->instance = (struct instance){.kind = &kind,
                                        .owner = &adapters,
                                        .key = (uintptr_t)hooks,
                                        .needs_finish = hooks->finish,
                                        .retired.path = "it"};
    struct instance *instance;
    writer_lock();
    enum plugreg_status status = instance_get_unlocking(&fresh->instance, user, &instance, why);
    writer_unlock();
    *result = (struct plugreg_instance *)instance;
    if (*result != fresh)
        free(fresh);
    return status;
}

enum plugreg_status plugreg_instance_put(struct plugreg_instance *used, bool finishes, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    writer_lock();
    if (instance_drop_locked(&used->instance) && finishes) {
        struct visit claim;
        gate_join_locked(&claim, &used->instance.retired);

        status = instance_finish_unlocking(&used->instance, true, why);
        gate_leave_locked(&claim);
    }
    writer_unlock();
    return status;
}
