#include "tests/support/shortage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static unsigned lowered;
static struct rlimit usual;

static void lower(unsigned resource, rlim_t limit)
{
    assert_int_equal(getrlimit(lowered = resource, &usual), 0);
    assert_int_equal(setrlimit(resource, &(struct rlimit){limit, usual.rlim_max}), 0);
}

void end_shortage(void)
{
    assert_int_equal(setrlimit(lowered, &usual), 0);
}

/* The limit is on a descriptor's number, and those in use may have gaps between them. */
void run_short_of_descriptors(unsigned spare)
{
    int limit = 0;
    for (; spare; limit++)
        spare -= fcntl(limit, F_GETFD) < 0;
    lower(RLIMIT_NOFILE, (rlim_t)limit);
}

bool run_short_of_address_space(void)
{
    rlim_t pages = strtoull(read_bytes("/proc/self/statm", NULL), NULL, 10);
    lower(RLIMIT_AS, pages * (rlim_t)getpagesize() + BIG_LIBRARY_BYTES / 2);
    void *room = mmap(NULL, BIG_LIBRARY_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return true;
    munmap(room, BIG_LIBRARY_BYTES);
    end_shortage();
    return false;
}

const enum plugreg_status upgrade_states[] = {PLUGREG_NOT_FOUND, PLUGREG_EMPTY_FILE,
                                              PLUGREG_TRUNCATED};

void begin_upgrade(const char *path, enum plugreg_status state)
{
    const char *bytes = read_bytes(path, NULL);
    assert_int_equal(rename(path, format_text("%s.whole", path)), 0);
    if (state != PLUGREG_NOT_FOUND)
        write_bytes(path, bytes, state == PLUGREG_TRUNCATED ? 1000 : 0);
}

void end_upgrade(const char *path)
{
    assert_int_equal(rename(format_text("%s.whole", path), path), 0);
}
