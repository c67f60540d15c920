/* Sets that are declared at run time: this makes the handles that the macros would have. */
#include "registry/base/failure.h"
#include "registry/params/change.h"
#include "registry/params/params.h"

#include <limits.h>
#include <stdlib.h>

static size_t count_options(const struct plugreg_param_option *options)
{
    size_t count = 0;
    while (options && options[count].kind)
        count++;
    return count;
}

/* As the macros lay them out, with the text first. */
static struct plugreg_param_option *with_text(struct pool *pool, const char *text,
                                              const struct plugreg_param_option *options)
{
    size_t count = count_options(options), alignment = _Alignof(struct plugreg_param_option);
    struct plugreg_param_option *rows =
        pool_alloc_aligned(pool, (count + 2) * sizeof *rows, alignment);
    if (!rows)
        return NULL;
    rows[0] = (struct plugreg_param_option){.kind = PLUGREG_OPTION_TEXT_, .text = text};
    for (size_t i = 0; options && i < count; i++)
        rows[i + 1] = options[i];
    return rows;
}

/* A handle's default integer: for an enum, the value that means unset; for a text, 1 if live. */
static uint64_t default_integer(const struct plugreg_param_spec *spec)
{
    bool is_live = false, names_minus_one = false;
    for (size_t i = count_options(spec->options); i--;) {
        is_live |= spec->options[i].kind == PLUGREG_OPTION_LIVE_;
        names_minus_one |=
            spec->options[i].kind == PLUGREG_OPTION_CHOICE_ && spec->options[i].low == -1;
    }
    if (spec->type == PLUGREG_TYPE_ENUM)
        return (uint64_t)(int64_t)(names_minus_one ? INT_MIN : -1);
    return is_live && type_is_text(spec->type);
}

/* The options are needed only until the set is built, so they lie in `scratch`. */
static struct plugreg_params *make_handles(struct pool *pool, struct pool *scratch,
                                           const struct plugreg_param_spec *specs, size_t count)
{
    struct plugreg_params *set = pool_alloc(pool, sizeof *set);
    struct plugreg_param **entries = pool_alloc(pool, count * sizeof *entries);
    struct plugreg_param *params =
        pool_alloc_aligned(pool, count * sizeof *params, _Alignof(struct plugreg_param));
    if (!params)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        params[i] =
            (struct plugreg_param){.word_ = PLUGREG_UNREAD_,
                                   .type_ = specs[i].type,
                                   .set_ = set,
                                   .name_ = pool_copy(pool, specs[i].name),
                                   .default_integer_ = default_integer(&specs[i]),
                                   .default_text_ = pool_copy(pool, specs[i].default_text),
                                   .options_ = with_text(scratch, specs[i].help, specs[i].options)};
        entries[i] = &params[i];
    }
    *set = (struct plugreg_params){.first_ = entries, .end_ = entries + count};
    return set;
}

/* Puts the parsed defaults into the handles, where a getter that runs out of memory finds them. */
static void keep_defaults(const struct set *set)
{
    for (const struct param *param = set->params; param < set->params + set->count; param++) {
        param->handle->options_ = NULL;
        if (type_is_text(param->domain.type))
            continue;
        param->handle->default_integer_ = param->declared.value.natural;
        param->handle->default_real_ = param->declared.value.real;
    }
}

static enum plugreg_status check_types(const struct plugreg_param_spec *specs, size_t count,
                                       char **why)
{
    for (size_t i = 0; i < count; i++)
        if (specs[i].type == PLUGREG_TYPE_CHECK_ || !type_name(specs[i].type))
            return plugreg_fail(why, PLUGREG_INVALID,
                                "the declaration of %s is wrong: %d is no type",
                                shown(specs[i].name), (int)specs[i].type);
    return PLUGREG_OK;
}

/* Builds a set that nothing else can see yet. Its `handles` pool holds all of its handles. */
static enum plugreg_status build(const char *name, const char *prefix,
                                 const struct plugreg_param_option *options,
                                 const struct plugreg_param_spec *specs, size_t count,
                                 struct set **result, char **why)
{
    *result = NULL;
    enum plugreg_status status = check_types(specs, count, why);
    if (status)
        return status;
    struct pool *pool = pool_create(), *scratch = pool_create();
    struct plugreg_params *handle = make_handles(pool, scratch, specs, count);
    if (handle) {
        handle->name_ = pool_copy(pool, name);
        handle->options_ = with_text(scratch, prefix, options);
    }
    struct set *set =
        !handle || pool_failed(pool) || pool_failed(scratch) ? NULL : set_build(handle);
    pool_free(scratch);
    if (set && !set->flaws) {
        handle->options_ = NULL;
        keep_defaults(set);
        set->handles = pool;
        *result = set;
        return PLUGREG_OK;
    }
    status = set ? plugreg_fail(why, PLUGREG_INVALID, "%s", set->flaws) : fail_no_memory(why);
    pool_free(set ? set->pool : NULL);
    pool_free(pool);
    return status;
}

enum plugreg_status plugreg_params_create_from(const void *caller, const char *name,
                                               const char *prefix,
                                               const struct plugreg_param_option *options,
                                               const struct plugreg_param_spec *specs, size_t count,
                                               struct plugreg_params **result,
                                               struct plugreg_param **handles, char **why)
{
    if (result)
        *result = NULL;
    if (!name || !prefix || (count && !specs) || !result)
        return fail_null(why, __func__);
    if (count > PLUGREG_SETTINGS_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "%s has %zu parameters, and the limit is %d", name,
                            count, PLUGREG_SETTINGS_MAX);
    struct set *set;
    enum plugreg_status status = build(name, prefix, options, specs, count, &set, why);
    if (!set)
        return status;
    struct plugreg_params *handle = *result = (struct plugreg_params *)set->handle;
    handle->home_ = caller ? caller : handle;
    for (size_t i = 0; handles && i < count; i++)
        handles[i] = handle->first_[i];
    set_install(handle, set);
    plugreg_params_loaded_(handle);
    return PLUGREG_OK;
}

enum plugreg_status plugreg_params_destroy(struct plugreg_params *handle)
{
    if (!handle || !handle->home_)
        return handle ? PLUGREG_INVALID : PLUGREG_OK;
    /* The section keeps the set through another thread's sweep. */
    struct plugreg_guard guard = plugreg_read_begin();
    struct set *set = set_if_built(handle);
    listeners_stop(set);
    plugreg_params_unloading_(handle);
    enum plugreg_status status = set_wait_for_change(set);
    plugreg_read_end(guard);
    params_sweep();
    return status;
}

enum plugreg_status plugreg_value_parse(enum plugreg_param_type type,
                                        const struct plugreg_param_option *options,
                                        const char *text, union plugreg_value *result, char **why)
{
    if (!text || !result)
        return fail_null(why, __func__);
    *result = (union plugreg_value){0};
    struct set *set;
    struct plugreg_param_spec spec = {.name = "value", .type = type, .options = options};
    enum plugreg_status status = build("", "", NULL, &spec, 1, &set, why);
    if (!set)
        return status;
    union plugreg_value value;
    set->params->domain.has_default = false;
    const char *refusal = value_parse(set->pool, &set->params->domain, text, &value);
    if (pool_failed(set->pool))
        status = fail_no_memory(why);
    else if (refusal)
        status = plugreg_fail(why, PLUGREG_BAD_VALUE, "'%s' %s", text, refusal);
    else if (type == PLUGREG_TYPE_STRING)
        status = (result->string = strdup(text)) ? PLUGREG_OK : fail_no_memory(why);
    else if (type == PLUGREG_TYPE_LIST)
        status = (result->list = list_copy(value.list)) ? PLUGREG_OK : fail_no_memory(why);
    else
        *result = value;
    pool_free(set->handles);
    pool_free(set->pool);
    return status;
}
