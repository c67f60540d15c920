/* A gin or rma plugin, as -DSTEM says, whose init fails. That it is called shows that it was
 * chosen. */
#include "stub.h"

static int init(void)
{
    RECORD("init");
    return 1;
}

const struct {
    const char *name;
    void *init;
    void *rest[32];
} VERSIONED(STEM, VERSION) = {NAME, init};
