/* A plugin that reads as early as it can: a compiled set, and one that it declares at run time. */
#include <plugreg/plugreg.h>

#include <stdlib.h>

PLUGREG_PARAMS(early, "T_V_");
PLUGREG_PARAM_INT(early, rails, "RAILS", 1, "Fixed.");

static struct plugreg_params *set;
static int64_t read_at_load;

__attribute__((constructor)) static void construct(void)
{
    struct plugreg_param_spec spec = {"DEPTH", PLUGREG_TYPE_INT, "2", "Fixed.", NULL};
    struct plugreg_param *depth;
    if (plugreg_params_create("provider", "T_V_", NULL, &spec, 1, &set, &depth, NULL) ||
        plugreg_params_freeze(set, NULL))
        abort();
    read_at_load = 100 * early_rails() + plugreg_param_value(depth).integer;
}

__attribute__((destructor)) static void destruct(void)
{
    plugreg_params_destroy(set);
}

int64_t versioned_depth(void)
{
    return read_at_load;
}
