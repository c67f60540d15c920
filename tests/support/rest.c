/* Waits for the other threads to rest. */
#include "tests/support/support.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often the thread has gone to sleep; -1 unless it is asleep now. */
static long count_sleeps(const char *thread)
{
    char path[sizeof "/proc/self/task//status" + NAME_MAX], text[4096];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    static const char label[] = "\nvoluntary_ctxt_switches:";
    const char *count = strstr(text, label);
    return count && strstr(text, "\nState:\tS") ? strtol(count + strlen(label), NULL, 10) : -1;
}

static long count_sleeps_of_others(void)
{
    DIR *folder = opendir("/proc/self/task");
    long total = 0;
    for (const struct dirent *entry; folder && total >= 0 && (entry = readdir(folder));) {
        long thread = strtol(entry->d_name, NULL, 10);
        long sleeps = thread && thread != syscall(SYS_gettid) ? count_sleeps(entry->d_name) : 0;
        total = sleeps < 0 ? -1 : total + sleeps;
    }
    return !folder || closedir(folder) ? -1 : total;
}

/* Equal counts in two passes show that none woke, or woke another, in between. */
static bool others_come_to_rest(int polls)
{
    while (polls--) {
        long sleeps = count_sleeps_of_others();
        if (sleeps >= 0 && sleeps == count_sleeps_of_others())
            return true;
        usleep(1000);
    }
    return false;
}

void await_others_blocked(void)
{
    if (!others_come_to_rest(60000)) {
        fputs("the other threads never came to rest\n", stderr);
        abort();
    }
}

#ifdef UNDER_ASAN
/*
 * AddressSanitizer does not lock its allocator for a fork, so a thread that is just starting or
 * working could leave it locked in the child. Those that never rest are the test's own concern.
 */
static void let_others_rest(void)
{
    others_come_to_rest(100);
}

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(let_others_rest, NULL, NULL);
}
#endif
