/*
 * Only the core knows the caller's RPATH, and LD_LIBRARY_PATH as the loader saw it. It lists them,
 * in the loader's order, when it does not find a name.
 */
#include "adapters/mpi/folders.h"

#include "registry/base/failure.h"

#include <plugreg/library.h>

#include <argz.h>
#include <stdlib.h>

#define ABSENT "plugreg-absent.so"
#define OPENING ABSENT " was not found in "

static enum plugreg_status ask(const void *caller, char **message, char **why)
{
    char *path;
    enum plugreg_status status = plugreg_library_locate_from(caller, ABSENT, &path, message);
    free(path);
    if (status && status != PLUGREG_NOT_FOUND)
        return plugreg_fail(why, status, "%s", message_or_text(*message, status));
    return PLUGREG_OK;
}

enum plugreg_status folders_of(const void *caller, char **folders, size_t *size, char **why)
{
    char *message = NULL, *again = NULL;
    *folders = NULL;
    *size = 0;
    enum plugreg_status status = ask(caller, &message, why);
    if (!status)
        status = ask(caller, &again, why);
    /* A message silently lacks a part for which there was no memory. */
    bool is_whole =
        message && again && !strcmp(message, again) && !strncmp(message, OPENING, strlen(OPENING));
    char *next = !status && is_whole ? message + strlen(OPENING) : NULL;
    for (char *end; next && is_whole && (end = strstr(next, ", ")); next = end + 2) {
        *end = '\0';
        is_whole = !argz_add(folders, size, next);
    }
    free(message);
    free(again);
    return status || is_whole ? status : fail_no_memory(why);
}
