/* Builds a set from its handles, as the linker gathered them or plugreg_params_create made them. */
#include "registry/params/lines.h"
#include "registry/params/set.h"

#include <plugreg/adapter.h>

#include <stdlib.h>

#define FOR_EACH_OPTION(option, options) \
    for (const struct plugreg_param_option *(option) = (options); (option)->kind; (option)++)

static size_t count_options(const struct plugreg_param_option *options,
                            enum plugreg_option_kind_ kind)
{
    size_t count = 0;
    FOR_EACH_OPTION (option, options)
        count += option->kind == kind;
    return count;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void add_flaw(struct set *set, const char *name, const char *flaw)
{
    if (!set->flaws && flaw)
        set->flaws = pool_format(set->pool, "the declaration of %s is wrong: %s", name, flaw);
}

static void add_spelling(struct param *param, const char *suffix, bool deprecated)
{
    const char *text = pool_format(param->set->pool, "%s%s", param->set->prefix, or_empty(suffix));
    if (!text)
        return;
    size_t length = strlen(text);
    param->spellings[param->spelling_count++] =
        (struct spelling){name_make(text, length), deprecated, param, NULL};
    if (!suffix || !*suffix || length > PLUGREG_NAME_MAX || text[strspn(text, NAME_LETTERS)])
        add_flaw(param->set, text, "a name has 1 to 4096 letters, digits and underscores");
}

/* NULL, or what is wrong. */
static const char *apply_option(struct param *param, const struct plugreg_param_option *option)
{
    struct plugreg_param_info *info = &param->declared;
    struct domain *domain = &param->domain;
    struct pool *pool = param->set->pool;
    switch (option->kind) {
    case PLUGREG_OPTION_TEXT_:
        info->help = domain->advice = pool_copy(pool, or_empty(option->text));
        return NULL;
    case PLUGREG_OPTION_RANGE_:
        return domain_set_range(domain, option->low, option->high)
                   ? NULL
                   : "PLUGREG_RANGE is for numbers, and takes the lower bound first";
    case PLUGREG_OPTION_CHOICE_:
        return domain_add_choice(domain, pool_copy(pool, or_empty(option->text)), option->low)
                   ? NULL
                   : "PLUGREG_CHOICE is for enums, numbers and switches, and takes one of their "
                     "values";
    case PLUGREG_OPTION_LIVE_:
        if (type_is_text(domain->type) && !info->live)
            return "use PLUGREG_PARAM_LIVE_STRING or PLUGREG_PARAM_LIVE_LIST, not PLUGREG_LIVE";
        info->live = true;
        return NULL;
    case PLUGREG_OPTION_HIDDEN_:
        info->hidden = true;
        return NULL;
    case PLUGREG_OPTION_PER_HOST_:
        info->per_host = true;
        return NULL;
    case PLUGREG_OPTION_DEPRECATED_:
        info->deprecated = pool_copy(pool, or_empty(option->text));
        return NULL;
    case PLUGREG_OPTION_ALIAS_:
    case PLUGREG_OPTION_DEPRECATED_ALIAS_:
        add_spelling(param, option->text, option->kind == PLUGREG_OPTION_DEPRECATED_ALIAS_);
        return NULL;
    default:
        return "it has an option that is for sets, or needs a newer libplugreg";
    }
}

static void set_default(struct param *param)
{
    struct plugreg_param_info *info = &param->declared;
    const struct plugreg_param *handle = param->handle;
    struct pool *pool = param->set->pool;
    const char *refusal = handle->default_text_ ? default_parse(pool, &param->domain,
                                                                handle->default_text_, &info->value)
                                                : NULL;
    if (refusal)
        add_flaw(param->set, info->name, pool_format(pool, "its default %s", refusal));
    if (refusal || !handle->default_text_)
        info->value = declaration_default(handle);
    param->domain.has_default = !type_is_text(info->type);
    param->domain.fallback = info->value;
    info->default_text = value_print(pool, &param->domain, info->value);
}

union plugreg_value declaration_default(const struct plugreg_param *handle)
{
    union plugreg_value value = {0};
    if (handle->type_ == PLUGREG_TYPE_STRING)
        value.string = handle->default_text_;
    else if (handle->type_ == PLUGREG_TYPE_LIST)
        value.list = &list_unset;
    else if (handle->type_ == PLUGREG_TYPE_DOUBLE)
        value.real = handle->default_real_;
    else if (handle->type_ == PLUGREG_TYPE_BOOL)
        value.natural = handle->default_integer_ != 0;
    else
        value.natural = handle->default_integer_;
    return value;
}

static void build_param(struct set *set, struct param *param, struct plugreg_param *handle)
{
    struct pool *pool = set->pool;
    const struct plugreg_param_option *options = handle->options_;
    size_t names = 1 + count_options(options, PLUGREG_OPTION_ALIAS_) +
                   count_options(options, PLUGREG_OPTION_DEPRECATED_ALIAS_);
    size_t choices = count_options(options, PLUGREG_OPTION_CHOICE_);
    enum plugreg_param_type type = type_name(handle->type_) ? handle->type_ : PLUGREG_TYPE_REMOVED;
    const char **aliases = pool_alloc(pool, names * sizeof *aliases);
    *param = (struct param){
        .set = set,
        .handle = handle,
        .domain = {.type = type, .choices = pool_alloc(pool, choices * sizeof(struct choice))},
        .declared = {.type = type,
                     .type_name = type_name(type),
                     .live = type_is_text(type) && handle->default_integer_,
                     .set = set->name,
                     .aliases = aliases},
        .spellings = pool_alloc(pool, names * sizeof(struct spelling)),
    };
    if (!pool_failed(pool))
        add_spelling(param, handle->name_, false);
    if (pool_failed(pool))
        return;
    const char *name = param->declared.name = param->spellings[0].name.text;
    if (type != handle->type_)
        add_flaw(set, name, "its type needs a newer libplugreg");
    if (type == PLUGREG_TYPE_ENUM && !choices)
        add_flaw(set, name, "an enum needs a PLUGREG_CHOICE for each name");
    FOR_EACH_OPTION (option, options) {
        const char *flaw = apply_option(param, option);
        if (flaw)
            add_flaw(set, name, flaw);
    }
    if (pool_failed(pool))
        return;
    for (size_t i = 1; i < names; i++)
        aliases[i - 1] = param->spellings[i].name.text;
    param->declared.allowed = domain_print(pool, &param->domain);
    set_default(param);
}

static void apply_set_options(struct set *set, const struct plugreg_param_option *options)
{
    const char **ignored = set->ignored = pool_alloc(
        set->pool, (count_options(options, PLUGREG_OPTION_IGNORE_) + 1) * sizeof *set->ignored);
    FOR_EACH_OPTION (option, options) {
        const char *text = pool_copy(set->pool, or_empty(option->text));
        if (!text)
            return;
        if (option->kind == PLUGREG_OPTION_TEXT_)
            set->prefix = text;
        else if (option->kind == PLUGREG_OPTION_SYSTEM_FILE_)
            set->declared_sources.system_file = text;
        else if (option->kind == PLUGREG_OPTION_USER_FILE_)
            set->declared_sources.user_file = text;
        else if (option->kind == PLUGREG_OPTION_NCCL_ORDER_)
            set->nccl_order = true;
        else if (option->kind == PLUGREG_OPTION_IGNORE_)
            *ignored++ = text;
        else if (option->kind != PLUGREG_OPTION_CHECK_ || !option->check)
            add_flaw(set, set->name, "it has an option that is for parameters");
    }
    set->conf_variable = pool_format(set->pool, "%sCONF_FILE", or_empty(set->prefix));
}

static int compare_handles(const void *left, const void *right)
{
    const struct plugreg_param *a = *(struct plugreg_param *const *)left;
    const struct plugreg_param *b = *(struct plugreg_param *const *)right;
    int order = strcmp(or_empty(a->name_), or_empty(b->name_));
    return order ? order : (a > b) - (a < b);
}

/* Sorts the handles and drops the repeats: each file that includes a declaration adds one entry. */
static size_t gather(const struct plugreg_params *handle, struct plugreg_param **gathered)
{
    size_t count = 0, distinct = 0;
    for (struct plugreg_param **entry = handle->first_; entry < handle->end_; entry++)
        if (*entry)
            gathered[count++] = *entry;
    qsort(gathered, count, sizeof *gathered, compare_handles);
    for (size_t i = 0; i < count; i++)
        if (!i || gathered[i] != gathered[i - 1])
            gathered[distinct++] = gathered[i];
    return distinct;
}

static void index_spelling(struct set *set, struct spelling *spelling)
{
    struct spelling *first = set_find(set, spelling->name.text);
    if (!first) {
        name_table_add(&set->spellings, &spelling->name);
        return;
    }
    spelling->twin = first->twin;
    first->twin = spelling;
}

static void build_params(struct set *set, struct plugreg_param **gathered, size_t count)
{
    const struct plugreg_param_option *options = set->handle->options_;
    size_t most = count + count_options(options, PLUGREG_OPTION_CHECK_);
    check_function **check = set->checks = pool_alloc(set->pool, (most + 1) * sizeof *check);
    FOR_EACH_OPTION (option, options)
        if (check && option->check)
            *check++ = option->check;
    set->params = pool_alloc(set->pool, count * sizeof *set->params);
    for (size_t i = 0; check && i < count && !pool_failed(set->pool); i++) {
        if (gathered[i]->type_ == PLUGREG_TYPE_CHECK_) {
            *check++ = gathered[i]->options_[1].check;
        } else {
            build_param(set, &set->params[set->count], gathered[i]);
            set->spelling_count += set->params[set->count++].spelling_count;
        }
    }
    if (check != set->checks)
        set->host = host_of(PLUGREG_CODE_ADDRESS(*set->checks), NULL);
    if (!pool_reserve_names(set->pool, &set->spellings, set->spelling_count))
        return;
    for (const struct param *param = set->params; param < set->params + set->count; param++)
        for (size_t i = 0; i < param->spelling_count; i++)
            index_spelling(set, &param->spellings[i]);
}

struct spelling *set_find(const struct set *set, const char *name)
{
    return (struct spelling *)name_table_find(&set->spellings, name, strlen(name));
}

struct set *set_build(const struct plugreg_params *handle)
{
    struct pool *pool = pool_create();
    struct set *set = pool_alloc(pool, sizeof *set);
    struct plugreg_param **gathered =
        calloc((size_t)(handle->end_ - handle->first_) + 1, sizeof *gathered);
    if (set && gathered) {
        *set = (struct set){.pool = pool, .handle = handle, .name = pool_copy(pool, handle->name_)};
        apply_set_options(set, handle->options_);
        build_params(set, gathered, gather(handle, gathered));
    }
    if (!gathered || pool_failed(pool)) {
        pool_free(pool);
        set = NULL;
    }
    free(gathered);
    return set;
}
