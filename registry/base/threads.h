/* How many threads the process has. */
#ifndef REGISTRY_BASE_THREADS_H
#define REGISTRY_BASE_THREADS_H

#include <sys/stat.h>

/* 0 without /proc. The folder has a link for each thread, and two more. */
static inline unsigned threads_count(void)
{
    struct stat folder;
    return stat("/proc/self/task", &folder) ? 0 : (unsigned)folder.st_nlink - 2;
}

#endif
