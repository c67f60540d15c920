/* Defaults that a host chooses after it has probed its platform. */
#include "registry/params/members.h"

static void plan(struct change *change, struct param *param, const char *text)
{
    if (FOLLOW(param->read))
        report_add(&change->report, PLUGREG_FIXED,
                   "%s has been read already; set its platform default before its first read",
                   param->declared.name);
    else
        plan_checked_edit(change, param,
                          (struct inputs){.layer = PLUGREG_LAYER_PLATFORM, .text = text});
}

enum plugreg_status plugreg_param_set_default(struct plugreg_param *handle, const char *text,
                                              char **why)
{
    if (!handle)
        return fail_null(why, __func__);
    struct set *set = set_of(handle->set_);
    if (!set)
        return fail_no_memory(why);
    struct turn turn;
    struct change change = {0};
    turn_begin(&turn);
    do {
        change_start(&change);
        plan(&change, &set->params[handle->index_], text);
    } while (!change_publish(&change, NULL));
    turn_end(&turn);
    return change_finish(&change, why);
}
