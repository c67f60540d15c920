/* Defaults that a host chooses after it has probed its platform. */
#include "registry/params/members.h"

struct new_default {
    struct param *param;
    const char *text;
};

static void plan(struct change *change, void *user)
{
    const struct new_default *given = user;
    if (FOLLOW(given->param->read))
        report_add(&change->report, PLUGREG_FIXED,
                   "%s has been read already; set its platform default before its first read",
                   given->param->declared.name);
    else
        plan_checked_edit(change, given->param,
                          (struct inputs){.layer = PLUGREG_LAYER_PLATFORM, .text = given->text});
}

enum plugreg_status plugreg_param_set_default(struct plugreg_param *handle, const char *text,
                                              char **why)
{
    if (!handle)
        return fail_null(why, __func__);
    struct set *set = set_of(handle->set_);
    if (!set)
        return fail_no_memory(why);
    struct new_default given = {&set->params[handle->index_], text};
    return change_make(&(struct planner){.set = set, .plan = plan, .user = &given}, why);
}
