#include "tests/support/support.h"

#include <dirent.h>
#include <limits.h>
#include <locale.h>
#include <malloc.h>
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
