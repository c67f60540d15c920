#include "registry/base/threads.h"

#include <sys/stat.h>

/* The folder has a link for each thread, and two more. */
bool threads_are_one(void)
{
    struct stat folder;
    return !stat("/proc/self/task", &folder) && folder.st_nlink == 3;
}
