/* The failures that any call can meet. */
#ifndef REGISTRY_BASE_FAILURE_H
#define REGISTRY_BASE_FAILURE_H

#include <plugreg/registry.h>

#include <string.h>

static inline enum plugreg_status fail_no_memory(char **why)
{
    plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory");
    return PLUGREG_NO_MEMORY;
}

static inline enum plugreg_status fail_null(char **why, const char *function)
{
    plugreg_fail(why, PLUGREG_INVALID, "%s: a required argument is NULL", function);
    return PLUGREG_INVALID;
}

/* `kind` is "slot" or the like. */
static inline enum plugreg_status check_name(const char *kind, const char *name, char **why)
{
    if (!name || !*name)
        return plugreg_fail(why, PLUGREG_INVALID, "a %s needs a name", kind);
    if (strnlen(name, PLUGREG_NAME_MAX + 1) > PLUGREG_NAME_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "a %s's name may have at most %d bytes", kind,
                            PLUGREG_NAME_MAX);
    return PLUGREG_OK;
}

#endif
