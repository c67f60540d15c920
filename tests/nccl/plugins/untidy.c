/* A net plugin whose init leaves a putenv string, or a key destructor, behind in the process. */
#include "tests/nccl/plugins/table.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef PUTENV
static int init(void **context)
{
    static char setting[] = "UNTIDY_PLUGIN=was here";
    *context = setting;
    return putenv(setting);
}
#else
static void on_thread_exit(void *value)
{
    (void)value;
    plugin_event("untidy", "thread exit");
}

static int init(void **context)
{
    static pthread_key_t key;
    *context = &key;
    return pthread_key_create(&key, on_thread_exit) || pthread_setspecific(key, &key);
}
#endif

static int devices(void)
{
    return 1;
}

static void finalize(void *context)
{
    (void)context;
}

const struct table ncclNetPlugin_v12 = {"untidy", init, devices, NULL, finalize};
