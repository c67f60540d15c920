/* Listeners, and the queue that keeps a set's changes in order for them. */
#include "registry/params/callees.h"

#include <stdlib.h>

void listeners_queue(struct edit *edit)
{
    struct set *set = edit->param->set;
    *(set->news ? &set->last_news->next_news : &set->news) = edit;
    set->last_news = edit;
}

/*
 * The caller is in the set's gate. It also joins a gate named by the queue, so that a change that
 * one of the listeners makes can tell that it is nested, and leave its edits to this loop.
 */
void listeners_tell(struct change *change, struct set *set)
{
    if (!set->news)
        return;
    struct visit telling;
    writer_lock();
    bool is_nested = gate_is_taken_locked(&set->news);
    gate_join_locked(&telling, &set->news);
    writer_unlock();
    change->is_heard_later |= is_nested;
    while (!is_nested && set->news) {
        const struct edit *edit = set->news;
        set->news = edit->next_news;
        LIST_EACH (struct listener, listener, &set->listeners)
            if (callees_may_call(change->callees, listener->host) && !FOLLOW(listener->is_stopped))
                listener->call(listener->user, &edit->before->info, &edit->after->info);
    }
    gate_leave(&telling);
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
    *listener = (struct listener){
        .call = call, .user = user, .host = host_of(PLUGREG_CODE_ADDRESS(call), NULL)};
    writer_lock();
    list_append(&set->listeners, &listener->link);
    writer_unlock();
    return PLUGREG_OK;
}

static void retire_locked(struct listener *listener)
{
    list_remove(&listener->link);
    grace_free_locked(&listener->retired, sizeof *listener);
}

/* It stays on the list, stopped, until the wait has ended, so that another call waits again. */
enum plugreg_status plugreg_params_unlisten(struct plugreg_params *handle,
                                            plugreg_param_listener *call, void *user)
{
    struct set *set = set_if_built(handle);
    if (!set)
        return handle ? PLUGREG_NOT_FOUND : PLUGREG_INVALID;
    enum plugreg_status status = PLUGREG_NOT_FOUND;
    writer_lock();
    LIST_EACH (struct listener, listener, &set->listeners) {
        if (listener->call == call && listener->user == user) {
            PUBLISH(listener->is_stopped, true);
            status = PLUGREG_OK;
        }
    }
    writer_unlock();
    if (!status)
        status = set_wait_for_change(set);
    writer_lock();
    LIST_EACH (struct listener, listener, &set->listeners)
        if (!status && listener->is_stopped && listener->call == call && listener->user == user)
            retire_locked(listener);
    writer_unlock();
    return status;
}

void listeners_stop(struct set *set)
{
    writer_lock();
    LIST_EACH (struct listener, listener, &set->listeners)
        PUBLISH(listener->is_stopped, true);
    writer_unlock();
}

void listeners_retire_locked(struct set *set)
{
    LIST_EACH (struct listener, listener, &set->listeners)
        retire_locked(listener);
}
