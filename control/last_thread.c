#include "control/last_thread.h"

#include "registry/base/whole_file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STAT_MAX 4096

/* The file starts with "TID (NAME) STATE". */
static bool has_ended_or_is_named(const char *thread, const char *name)
{
    char path[sizeof "/proc/self/task//stat" + NAME_MAX], *text;
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);
    bool is_read = !whole_file_read(path, STAT_MAX, &text, &(size_t){0});
    const char *start = is_read ? strchr(text, '(') : NULL;
    char *end = start ? strrchr(text, ')') : NULL;
    bool has_ended = end && !strncmp(end, ") Z", 3);
    if (end)
        *end = '\0';
    bool is_named = end && !strcmp(start + 1, name);
    free(text);
    return has_ended || is_named;
}

bool last_threads_are_named(const char *name)
{
    /* The link can be read for as long as the main thread runs, which is the usual answer. */
    DIR *threads =
        readlink("/proc/self/exe", &(char){0}, 1) < 0 ? opendir("/proc/self/task") : NULL;
    bool are_all = threads;
    for (const struct dirent *entry; are_all && (entry = readdir(threads));)
        are_all = *entry->d_name == '.' || has_ended_or_is_named(entry->d_name, name);
    if (threads)
        closedir(threads);
    return are_all;
}
