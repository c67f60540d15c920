/* Built once for each provider. A real one would ask its hardware. */
#include "examples/providers/provider.h"

static int gigabits(void)
{
    return GIGABITS;
}

const struct provider net_provider = {gigabits};
