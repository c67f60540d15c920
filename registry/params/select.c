/* Applies a list parameter to the devices that a host found, and explains a poor result. */
#include "registry/base/failure.h"
#include "registry/params/resolve.h"

/* mlx5_1 also takes mlx5_10, which is seldom what was meant. */
static void warn_of_prefix(const struct set *set, const struct plugreg_param_info *info,
                           const char *item, const char *const *names, size_t count)
{
    size_t length = strlen(item);
    const char *exact = NULL, *longer = NULL;
    for (size_t i = 0; i < count; i++)
        if (!strncmp(names[i], item, length))
            *(names[i][length] ? &longer : &exact) = names[i];
    if (exact && longer)
        SET_LOG(set, WARNING, SETTING_FORMAT ": %s also matches %s; for whole names, start with %s",
                SETTING_ARGUMENTS(info->origin), item, longer,
                info->value.list->exclude ? "^=" : "=");
}

static void choose(const struct set *set, const struct plugreg_param_info *info,
                   const char *const *names, size_t count, bool *chosen, struct report *report)
{
    const struct plugreg_filter *filter = info->value.list;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        chosen[i] = plugreg_filter_match(filter, names[i], PLUGREG_ANY_PORT);
        any |= chosen[i];
    }
    for (size_t i = 0; !filter->exact && i < filter->count; i++)
        warn_of_prefix(set, info, filter->items[i].name, names, count);
    if (any)
        return;
    report_add(report, PLUGREG_NOT_FOUND, SETTING_FORMAT " %s", SETTING_ARGUMENTS(info->origin),
               count ? "leaves none of" : "has nothing to choose from");
    for (size_t i = 0; i < count; i++)
        report_extend(report, "%s %s", i ? "," : "", names[i]);
}

enum plugreg_status plugreg_param_select(struct plugreg_param *param,
                                         const struct plugreg_scope *scope,
                                         const char *const *names, size_t count, bool *chosen,
                                         char **why)
{
    if (!param || (count && (!names || !chosen)))
        return fail_null(why, __func__);
    if (param->type_ != PLUGREG_TYPE_LIST)
        return plugreg_fail(why, PLUGREG_INVALID, "%s is not a list parameter", param->name_);
    struct report report = {0};
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_param_info *info = plugreg_param_describe(param, scope, guard);
    if (info)
        choose(set_if_built(param->set_), info, names, count, chosen, &report);
    else
        report_no_memory(&report);
    plugreg_read_end(guard);
    return report_finish(&report, why);
}
