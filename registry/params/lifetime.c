/*
 * A set lives as long as its library is mapped. The library's last destructor cannot tell dlclose
 * from exit, where other threads still read; so it only hides the set, and a later sweep frees the
 * sets whose address is no longer mapped.
 */
#include "registry/loading/library.h"
#include "registry/loading/loader.h"
#include "registry/params/members.h"
#include "registry/params/params.h"
#include "registry/params/scope.h"
#include "registry/process/process.h"

/* A handle's stage_: before its library's constructor, after it, and after its destructor. */
enum {
    STAGE_MAPPED,
    STAGE_LOADED,
    STAGE_UNLOADING
};

/* Under the lock. */
static struct plugreg_params *loaded;
static struct set *unloading;

static void hide_locked(struct set *set)
{
    for (struct membership *membership = set->memberships; membership;
         membership = membership->next_of_set)
        membership_end_locked(membership);
    set->unloading = true;
    set->next = unloading;
    unloading = set;
}

bool set_install(struct plugreg_params *handle, struct set *set)
{
    writer_lock();
    bool first = !handle->built_;
    if (first) {
        for (size_t i = 0; i < set->count; i++)
            set->params[i].handle->index_ = (uint32_t)i;
        if (handle->stage_ == STAGE_UNLOADING)
            hide_locked(set);
        PUBLISH(handle->built_, set);
    }
    writer_unlock();
    return first;
}

struct set *set_of(struct plugreg_params *handle)
{
    struct set *set = set_if_built(handle);
    if (set || !(set = set_build(handle)))
        return set;
    if (!set_install(handle, set))
        pool_free(set->pool);
    else if (set->flaws)
        plugreg_log(NULL, PLUGREG_LOG_ERROR, set->name, "%s", set->flaws);
    return set_if_built(handle);
}

struct plugreg_params *set_next_in(const struct plugreg_library *library,
                                   const struct plugreg_params *previous)
{
    writer_lock();
    struct plugreg_params *handle = previous ? previous->next_ : loaded;
    while (handle && !library_contains(library, handle->home_ ? handle->home_ : handle))
        handle = handle->next_;
    writer_unlock();
    return handle;
}

/* False while a host still has a scope of it. */
static bool retire_locked(struct set *set)
{
    LIST_EACH (struct scope, scope, &set->scopes)
        if (scope->part.whole)
            scope_retire_locked(scope);
    if (LIST_FIRST_OF(struct scope, &set->scopes))
        return false;
    pool_retire_locked(set->snapshot ? set->snapshot->pool : NULL);
    while (set->memberships)
        membership_retire_locked(set->memberships);
    listeners_retire_locked(set);
    for (size_t i = 0; i < set->count; i++)
        if (set->params[i].resolution)
            pool_retire_locked(set->params[i].resolution->pool);
    pool_retire_locked(set->files ? set->files->pool : NULL);
    pool_retire_locked(set->sources ? set->sources->pool : NULL);
    pool_retire_locked(set->handles);
    pool_retire_locked(set->pool);
    return true;
}

void params_sweep(void)
{
    if (!process_loader_usable())
        return;
    writer_lock();
    struct set *rest = unloading;
    unloading = NULL;
    writer_unlock();
    while (rest) {
        struct set *set = rest;
        struct dl_phdr_info object;
        bool unmapped = set->handles || !loader_find_object(set->handle, &object);
        writer_lock();
        rest = set->next;
        set->unmapped |= unmapped;
        if (!set->unmapped || !retire_locked(set)) {
            set->next = unloading;
            unloading = set;
        }
        writer_unlock();
    }
}

static struct plugreg_params **link_to_locked(const struct plugreg_params *handle)
{
    struct plugreg_params **link = &loaded;
    while (*link != handle)
        link = &(*link)->next_;
    return link;
}

/* The getters of the library that has its address now must not take its scopes for theirs. */
static void disown_locked(struct set *set)
{
    set->unmapped = true;
    if (set->snapshot)
        lens_close(set->snapshot->view);
    LIST_EACH (struct scope, scope, &set->scopes) {
        lens_close(scope->lens);
        lens_close(scope->view);
    }
}

/* Each file that includes the set's declaration calls these two. */
void plugreg_params_loaded_(struct plugreg_params *handle)
{
    writer_lock();
    bool first = handle->stage_ == STAGE_MAPPED;
    if (first) {
        handle->stage_ = STAGE_LOADED;
        PUBLISH(handle->load_, params_load_serial());
        *link_to_locked(NULL) = handle;
        /* A library that is loaded again often gets its old address. */
        FOR_EACH (set, unloading)
            if (set->handle == handle)
                disown_locked(set);
    }
    writer_unlock();
    if (first)
        params_sweep();
}

void plugreg_params_unloading_(struct plugreg_params *handle)
{
    writer_lock();
    if (handle->stage_ == STAGE_LOADED) {
        handle->stage_ = STAGE_UNLOADING;
        *link_to_locked(handle) = handle->next_;
        if (handle->built_)
            hide_locked(handle->built_);
    }
    writer_unlock();
}
