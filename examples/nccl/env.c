/* An env plugin that gives a site's values where the user set none. It uses no part of plugreg. */
#include "examples/nccl/env.h"

#include <stdlib.h>
#include <string.h>

static const char *timeout;

static int init(uint8_t major, uint8_t minor, uint8_t patch, const char *suffix, env_logger *log)
{
    (void)major, (void)minor, (void)patch, (void)suffix, (void)log;
    timeout = getenv("SITE_TIMEOUT");
    return 0;
}

static int finalize(void)
{
    return 0;
}

static const char *get(const char *name)
{
    const char *value = getenv(name);
    if (!value && !strcmp(name, "NCCL_IB_TIMEOUT"))
        return timeout;
    return !value && !strcmp(name, "NCCL_ALGO") ? "Tree" : value;
}

const struct env_v2 ncclEnvPlugin_v2 = {"site", init, finalize, get};
