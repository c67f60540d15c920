/* Applies a list parameter to the devices that a host found, and explains a poor result. */
#include "registry/base/failure.h"
#include "registry/params/resolve.h"

#define DEVICES_SHOWN 32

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

/* A misspelt item excludes nothing, or leaves a device out, and the job still starts. */
static void warn_of_no_match(const struct set *set, const struct plugreg_param_info *info,
                             const struct plugreg_filter_item *item, const char *const *names,
                             size_t count)
{
    struct plugreg_filter alone = {1, item, false, info->value.list->exact};
    struct report devices = {0};
    for (size_t i = 0; i < count; i++)
        if (plugreg_filter_match(&alone, names[i], PLUGREG_ANY_PORT))
            return;
    for (size_t i = 0; i < count && i < DEVICES_SHOWN; i++)
        report_extend(&devices, "%s%s", i ? ", " : "", names[i]);
    SET_LOG(set, WARNING, SETTING_FORMAT ": %s matches none of %s%s",
            SETTING_ARGUMENTS(info->origin), item->text,
            devices.text ? devices.text : "the devices",
            count > DEVICES_SHOWN ? " and the others" : "");
    report_finish(&devices, NULL);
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
    /* A default may name devices that most machines lack. */
    for (size_t i = 0; any && info->is_set && i < filter->count; i++)
        warn_of_no_match(set, info, &filter->items[i], names, count);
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
