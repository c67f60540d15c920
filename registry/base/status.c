/* The table of statuses, and the messages that go with them. */
#include "registry/base/failure.h"
#include "registry/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* When a failure may pass; plugreg/status.h explains each. */
enum passes {
    NEVER,
    ONCE_SERVED,
    UNLESS_HOOK,
    ALWAYS
};

static const struct {
    const char *name, *text;
    enum passes passes;
} statuses[] = {
#define STATUS_ROW(name, passes, text) {"PLUGREG_" #name, text, passes},
    PLUGREG_STATUSES(STATUS_ROW)
#undef STATUS_ROW
};

static bool is_known(enum plugreg_status status)
{
    return (size_t)status < sizeof statuses / sizeof *statuses;
}

const char *plugreg_status_name(enum plugreg_status status)
{
    return is_known(status) ? statuses[status].name : "PLUGREG_UNKNOWN";
}

const char *plugreg_status_text(enum plugreg_status status)
{
    return is_known(status) ? statuses[status].text : "an unknown status";
}

static enum passes when_passing(enum plugreg_status status)
{
    return is_known(status) ? statuses[status].passes : NEVER;
}

bool status_may_pass(enum plugreg_status status, bool served)
{
    return when_passing(status) >= (served ? ONCE_SERVED : UNLESS_HOOK);
}

bool plugreg_status_may_pass(enum plugreg_status status)
{
    return status_may_pass(status, false);
}

const int shortage_errors[] = {ENOMEM, EMFILE, ENFILE, EIO, ESTALE, ENOTCONN, 0};

static bool errno_is_shortage(int error)
{
    const int *known = shortage_errors;
    while (*known && *known != error)
        known++;
    return *known;
}

enum plugreg_status plugreg_status_of_hook(enum plugreg_status status, enum plugreg_status refusal)
{
    bool met_shortage = when_passing(status) == UNLESS_HOOK && errno_is_shortage(errno);
    return !status || when_passing(status) == ALWAYS || met_shortage ? status : refusal;
}

enum plugreg_status status_of_errno(int error)
{
    switch (error) {
    case ENOMEM:
        return PLUGREG_NO_MEMORY;
    case ENOENT:
    case ENOTDIR:
        return PLUGREG_NOT_FOUND;
    case ENAMETOOLONG:
    case EFBIG:
        return PLUGREG_LIMIT;
    case EISDIR:
    case ESPIPE:
    case ENXIO:
    case ENODEV:
        return PLUGREG_NOT_A_FILE;
    case EACCES:
    case EPERM:
    case ELOOP:
    case EINVAL:
        return PLUGREG_UNREADABLE;
    default: /* no descriptors, or one of the many ways in which a file system fails */
        return PLUGREG_SYSTEM;
    }
}

enum plugreg_status(plugreg_fail)(char **why, enum plugreg_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (why && vasprintf(why, format, arguments) < 0)
        *why = NULL;
    va_end(arguments);
    return status;
}

void plugreg_why_append(char **why, const char *format, ...)
{
    if (!why)
        return;
    size_t length = *why ? strlen(*why) : 0;
    va_list arguments;
    va_start(arguments, format);
    text_append(why, &length, format, arguments);
    va_end(arguments);
}

enum plugreg_status plugreg_options_copy(void *ours, size_t our_size, const void *theirs,
                                         char **why)
{
    enum {
        PLAUSIBLE_SIZE_MAX = 4096
    };
    memset(ours, 0, our_size);
    if (!theirs)
        return PLUGREG_OK;
    size_t size = *(const size_t *)theirs;
    if (size < sizeof size || size > PLAUSIBLE_SIZE_MAX)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "the struct's size field is %zu; set it to sizeof the struct", size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return plugreg_fail(why, PLUGREG_INVALID,
                                "the struct sets a field that plugreg " PLUGREG_VERSION
                                " does not know; a newer libplugreg is needed");
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return PLUGREG_OK;
}
