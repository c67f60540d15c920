/* Sleeping on a word, for where no lock can be trusted: in a new child. */
#ifndef ATOMICS_FUTEX_H
#define ATOMICS_FUTEX_H

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns at once if the word is no longer `seen`, and may return early. Keeps errno. */
static inline void futex_wait(int *word, int seen)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL);
    errno = saved_errno;
}

static inline void futex_wake_all(int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

#endif
