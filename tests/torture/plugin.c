/* Built once for each ID. */
#include "tests/torture/plugin.h"

struct image torture_image;
static int id = ID;

int torture_id(void)
{
    return __atomic_load_n(&id, __ATOMIC_RELAXED);
}

__attribute__((destructor)) static void poison(void)
{
    __atomic_store_n(&id, 0, __ATOMIC_RELAXED);
}

#ifdef STAYS_MAPPED
#include <stdlib.h>

int torture_announce(void)
{
    static char setting[] = "ANNOUNCED=yes";
    return putenv(setting);
}
#endif

#ifdef WITH_PARAMS
#include <plugreg/params.h>

PLUGREG_PARAMS(tuned, "TORTURE_PLUGIN_");
PLUGREG_PARAM_UINT(tuned, gain, "GAIN", GAIN_STEP, "Lives in a plugin.", PLUGREG_LIVE);

uint64_t torture_gain(void)
{
    return tuned_gain();
}
#endif
