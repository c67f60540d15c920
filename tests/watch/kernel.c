/* The system calls of a watch. The program exports these, so the library calls them. */
#include "tests/watch/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

struct kernel kernel;
static unsigned stats;
static int64_t last_stat_ms;

static int fail_with(int error)
{
    errno = error;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED int inotify_init1(int flags)
{
    return kernel.init_error ? fail_with(kernel.init_error)
                             : (int)syscall(SYS_inotify_init1, flags);
}

EXPORTED int inotify_add_watch(int instance, const char *path, uint32_t mask)
{
    raise_event(ADD_WATCH);
    if (kernel.add_watch_error)
        return fail_with(kernel.add_watch_error);
    return (int)syscall(SYS_inotify_add_watch, instance, path, kernel.is_deaf ? IN_UNMOUNT : mask);
}

EXPORTED int statx(int folder, const char *path, int flags, unsigned mask, struct statx *info)
{
    __atomic_add_fetch(&stats, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&last_stat_ms, now_ms(), __ATOMIC_RELAXED);
    if (kernel.statx_error)
        return fail_with(kernel.statx_error);
    int result = (int)syscall(SYS_statx, folder, path, flags, mask, info);
    /* Without the flag, NFS would answer from its cache. */
    if (kernel.is_deaf && !(flags & AT_STATX_FORCE_SYNC))
        *info = (struct statx){0};
    if (kernel.has_one_time)
        info->stx_mtime = info->stx_ctime = (struct statx_timestamp){0};
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

unsigned stat_calls(void)
{
    return __atomic_load_n(&stats, __ATOMIC_RELAXED);
}

void await_look_after(unsigned milliseconds)
{
    int64_t time = now_ms() + milliseconds;
    for (int polls = 0; __atomic_load_n(&last_stat_ms, __ATOMIC_RELAXED) < time; polls++) {
        assert_true(polls < 1500);
        sleep_ms(20);
    }
    await_others_blocked();
}
