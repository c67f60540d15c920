#include <plugreg/status.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *text;
} statuses[] = {
#define STATUS_ROW(name, text) {"PLUGREG_" #name, text},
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
    char *addition, *whole;
    va_list arguments;
    va_start(arguments, format);
    bool formatted = why && vasprintf(&addition, format, arguments) >= 0;
    va_end(arguments);
    if (!formatted)
        return;
    if (asprintf(&whole, "%s%s", *why ? *why : "", addition) >= 0) {
        free(*why);
        *why = whole;
    }
    free(addition);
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
