#include "tests/support/support.h"

#include <dirent.h>
#include <limits.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void sleep_ms(unsigned milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

static size_t count_entries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        abort();
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

size_t count_descriptors(void)
{
    return count_entries("/proc/self/fd") - 1; /* less the one that reads them */
}

size_t count_heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    return mallinfo2().uordblks;
#else
    return (size_t)mallinfo().uordblks;
#endif
}

size_t count_threads(void)
{
    return count_entries("/proc/self/task");
}

size_t count_copies(void)
{
    char folder[32], *line = NULL;
    snprintf(folder, sizeof folder, "/plugreg-%u/", geteuid());
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    size_t capacity = 0, count = 0;
    /* Each has one segment of code. */
    while (getline(&line, &capacity, maps) > 0)
        count += strstr(line, " r-xp ") && (strstr(line, folder) || strstr(line, "/memfd:"));
    free(line);
    fclose(maps);
    return count;
}

size_t count_mappings(const char *part)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    assert_non_null(maps);
    char *line = NULL;
    size_t capacity = 0, count = 0;
    while (getline(&line, &capacity, maps) > 0)
        count += strstr(line, part) != NULL;
    free(line);
    fclose(maps);
    return count;
}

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
        sleep_ms(1);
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

void use_turkish_locale(void)
{
    const char *path = scratch("locales/tr_TR");
    if (run_command("localedef -i tr_TR -f ISO-8859-9 %s", path).status) {
        print_message("localedef could not build a Turkish locale\n");
        skip();
    }
    setenv("LOCPATH", scratch("locales"), 1);
    assert_non_null(setlocale(LC_ALL, "tr_TR"));
}
