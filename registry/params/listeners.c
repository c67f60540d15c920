#include "registry/base/failure.h"
#include "registry/params/change.h"

#include <stdlib.h>

struct listener {
    struct retired_memory retired;
    struct listener *next;
    plugreg_param_listener *call;
    void *user;
};

void listeners_tell(const struct edit *edit)
{
    FOR_EACH (listener, edit->param->set->listeners)
        listener->call(listener->user, &edit->before->info, &edit->after->info);
}

enum plugreg_status plugreg_params_listen(struct plugreg_params *handle,
                                          plugreg_param_listener *call, void *user, char **why)
{
    if (!handle || !call)
        return fail_null(why, __func__);
    struct set *set = set_of(handle);
    struct listener *listener = set ? malloc(sizeof *listener) : NULL;
    if (!listener)
        return fail_no_memory(why);
    *listener = (struct listener){.call = call, .user = user};
    writer_lock();
    APPEND(set->listeners, listener);
    writer_unlock();
    return PLUGREG_OK;
}

static void retire_locked(struct set *set, struct listener *listener)
{
    UNLINK(set->listeners, listener);
    grace_retire_locked(&listener->retired, sizeof *listener, grace_free);
}

void plugreg_params_unlisten(struct plugreg_params *handle, plugreg_param_listener *call,
                             void *user)
{
    struct set *set = set_if_built(handle);
    if (!set)
        return;
    struct turn turn;
    turn_begin(&turn);
    writer_lock();
    FOR_EACH (listener, set->listeners)
        if (listener->call == call && listener->user == user)
            retire_locked(set, listener);
    writer_unlock();
    turn_end(&turn);
}

void listeners_retire_locked(struct set *set)
{
    while (set->listeners)
        retire_locked(set, set->listeners);
}
