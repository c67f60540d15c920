#include "registry/base/threads.h"

#include "registry/base/whole_file.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TASKS "/proc/self/task"
#define TEXT_MAX ((size_t)1 << 20) /* a status lists up to 65,536 groups */

/* The folder has a link for each thread, and two more. */
unsigned threads_count(void)
{
    struct stat folder;
    return stat(TASKS, &folder) ? 0 : (unsigned)folder.st_nlink - 2;
}

bool threads_all(const char *file, bool (*test)(char *text, void *user), void *user)
{
    DIR *threads = opendir(TASKS);
    bool holds = threads;
    for (const struct dirent *entry; holds && (entry = readdir(threads));) {
        if (*entry->d_name == '.')
            continue;
        char path[sizeof TASKS + 2 * sizeof entry->d_name], *text;
        snprintf(path, sizeof path, TASKS "/%s/%s", entry->d_name, file);
        holds = !whole_file_read(path, TEXT_MAX, &text, &(size_t){0}) && test(text, user);
        free(text);
    }
    if (threads)
        closedir(threads);
    return holds;
}

struct sleepers {
    uint64_t mark;
    unsigned awake;
};

static uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The one thread that may be awake is the caller. */
static bool note_sleeper(char *status, void *user)
{
    struct sleepers *sleepers = user;
    if (!strstr(status, "\nState:\tS"))
        return ++sleepers->awake == 1;
    sleepers->mark +=
        (number_after(status, "\nPid:") << 32) + number_after(status, "\nvoluntary_ctxt_switches:");
    return true;
}

uint64_t threads_sleep_mark(void)
{
    struct sleepers sleepers = {1, 0};
    return threads_all("status", note_sleeper, &sleepers) ? sleepers.mark : 0;
}
