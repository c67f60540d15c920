/* The failures that any call can meet. The adapters use the inline functions too. */
#ifndef REGISTRY_BASE_FAILURE_H
#define REGISTRY_BASE_FAILURE_H

#include <plugreg/registry.h>

#include <string.h>

/*
 * Whether the cause of a failure may go away by itself, as the table in plugreg/status.h says.
 * `served` is whether the candidate that failed has served before.
 */
bool status_may_pass(enum plugreg_status status, bool served);

/* The errors that show a shortage or a failing file system beyond doubt. It ends with 0. */
extern const int shortage_errors[];

/* What an errno from opening or reading a file means. */
enum plugreg_status status_of_errno(int error);

/* The message; or the status's own text, if memory ran out and there is no message. */
static inline const char *message_or_text(const char *message, enum plugreg_status status)
{
    return message ? message : plugreg_status_text(status);
}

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
