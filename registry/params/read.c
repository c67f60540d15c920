/* A parameter's first read. */
#include "registry/params/callees.h"
#include "registry/params/members.h"
#include "registry/params/params.h"
#include "registry/params/scope.h"

#include <errno.h>

void param_publish_locked(struct param *param, struct resolution *resolution, bool read)
{
    struct resolution *old = param->resolution;
    PUBLISH(param->resolution, resolution);
    if (read || param->read) {
        if (!param->set->unloading)
            word_store(&param->handle->word_, resolution);
        PUBLISH(param->read, true);
    }
    param->set->value_changes += old != resolution;
    if (old && old != resolution)
        pool_retire_locked(old->pool);
}

struct set *set_for_reading(struct plugreg_params *handle)
{
    params_preset_if_due(handle);
    return set_of(handle);
}

/* NULL if memory ran out. */
static struct resolution *resolve_now(struct pool *pool, const struct param *param,
                                      const struct resolution *before, const struct files *files)
{
    struct inputs inputs = {.files = files, .environment = true};
    return pool && host_files_current(pool, param->set, &inputs.host_files)
               ? resolve(pool, param, before, inputs)
               : NULL;
}

const struct resolution *param_take(struct param *param)
{
    struct set *set = param->set;
    while (!FOLLOW(param->read)) {
        const struct files *files = files_current(set);
        struct resolution *before = FOLLOW(param->resolution);
        struct pool *pool = files ? pool_create() : NULL;
        struct resolution *after = resolve_now(pool, param, before, files);
        if (!after) {
            pool_free(pool);
            return NULL;
        }
        if (before && resolution_equal(before, after))
            after = before;
        else if (before || resolution_layer(after, PLUGREG_LAYER_ENVIRONMENT))
            environment_note_for(set);

        /*
         * Publish only if the three things that we started from are still the same. Comparing their
         * addresses is enough, since the read section keeps those from being reused.
         */
        writer_lock();
        bool won = !param->read && param->resolution == before && set->files == files;
        if (won) {
            param_publish_locked(param, after, true);
            if (after != before)
                set_outdate_locked(set);
        }
        writer_unlock();
        if (!won || after == before)
            pool_free(pool);
        if (won) {
            resolution_log(FOLLOW(set->logging), param, after, before);
            SET_LOG(set, DEBUG, SETTING_FORMAT " is read", SETTING_ARGUMENTS(after->info.origin));
        }
    }
    return FOLLOW(param->resolution);
}

const struct plugreg_param_info *plugreg_param_describe(struct plugreg_param *handle,
                                                        const struct plugreg_scope *scope,
                                                        struct plugreg_guard guard)
{
    (void)guard;
    if (!handle)
        return NULL;
    int saved_errno = errno;
    struct set *set = set_for_reading(handle->set_);
    const struct resolution *resolution = NULL;
    if (set) {
        struct param *param = &set->params[handle->index_];
        resolution = scope ? lens_take(lens_of(scope), param) : param_take(param);
    }
    errno = saved_errno;
    return resolution ? &resolution->info : NULL;
}

/*
 * Memory ran out, and a getter cannot fail, so it gives the default. This is logged only once,
 * since the logger may read a parameter too.
 */
static uint64_t fall_back(const struct plugreg_param *handle)
{
    static bool told;
    writer_lock();
    bool is_first = !told;
    told = true;
    writer_unlock();
    if (is_first)
        plugreg_log(NULL, PLUGREG_LOG_ERROR, handle->set_->name_,
                    "out of memory: this read of %s gives its default, and the next tries again",
                    handle->name_);
    return declaration_default(handle).natural;
}

/*
 * A read of an override leaves the parameter unread. So such reads hold nothing, or each of them
 * would wait for the loader.
 */
static bool may_override(const struct lens *lens, const struct param *param)
{
    struct plugreg_guard guard = plugreg_read_begin();
    bool may = lens->set != param->set || lens->trial || scope_override(lens->scope, param);
    plugreg_read_end(guard);
    return may;
}

/* A set that is not built yet is in no registry. */
static void hold_if_unread(struct callees *callees, const struct plugreg_scope *scope,
                           const struct plugreg_param *handle)
{
    const struct set *set = handle ? set_if_built(handle->set_) : NULL;
    const struct param *param = set ? &set->params[handle->index_] : NULL;
    if (param && !FOLLOW(param->read) && !(scope && may_override(lens_of(scope), param)))
        callees_hold_hosts_of(callees, set);
}

uint64_t plugreg_scope_read_slow_(const struct plugreg_scope *scope, struct plugreg_param *handle)
{
    int saved_errno = errno;
    struct callees callees = {0};
    hold_if_unread(&callees, scope, handle);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_describe(handle, scope, guard);
    uint64_t word = info ? info->value.natural : fall_back(handle);
    plugreg_read_end(guard);
    callees_release(&callees);
    errno = saved_errno;
    return word;
}

uint64_t plugreg_param_read_slow_(struct plugreg_param *handle)
{
    return plugreg_scope_read_slow_(NULL, handle);
}

static bool would_be_set(struct param *param)
{
    const struct files *files = FOLLOW(param->read) ? NULL : files_current(param->set);
    const struct resolution *known = FOLLOW(param->resolution);
    struct pool *pool = files ? pool_create() : NULL;
    const struct resolution *fresh = resolve_now(pool, param, known, files);
    bool is_set = fresh ? fresh->info.is_set : known && known->info.is_set;
    pool_free(pool);
    return is_set;
}

bool plugreg_param_is_set(struct plugreg_param *handle)
{
    int saved_errno = errno;
    struct callees callees = {0};
    hold_if_unread(&callees, NULL, handle);
    struct plugreg_guard guard = plugreg_read_begin();
    struct set *set = handle ? set_for_reading(handle->set_) : NULL;
    bool is_set = set && would_be_set(&set->params[handle->index_]);
    plugreg_read_end(guard);
    callees_release(&callees);
    errno = saved_errno;
    return is_set;
}
