#include "control/last_thread.h"

#include "registry/base/threads.h"

#include <string.h>
#include <unistd.h>

/* The text starts with "TID (NAME) STATE". */
static bool has_ended_or_is_named(char *text, void *name)
{
    const char *start = strchr(text, '(');
    char *end = start ? strrchr(text, ')') : NULL;
    if (!end)
        return false;
    *end = '\0';
    return !strncmp(end + 1, " Z", 2) || !strcmp(start + 1, name);
}

bool last_threads_are_named(const char *name)
{
    /* The link can be read for as long as the main thread runs, which is the usual answer. */
    return readlink("/proc/self/exe", &(char){0}, 1) < 0 &&
           threads_all("stat", has_ended_or_is_named, (void *)name);
}
