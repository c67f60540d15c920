#include "control/last_thread.h"

#include "registry/base/threads.h"

#include <string.h>
#include <unistd.h>

/* One that is gone has no name. It may have started another since the list was read. */
static bool has_ended_or_is_named(const struct thread_state *thread, void *name)
{
    return thread->letter == 'Z' || !strcmp(thread->name, name);
}

bool last_threads_are_named(const char *name)
{
    /* The link can be read for as long as the main thread runs, which is the usual answer. */
    return readlink("/proc/self/exe", &(char){0}, 1) < 0 &&
           threads_all(has_ended_or_is_named, (void *)name);
}
