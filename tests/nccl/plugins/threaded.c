/* A net plugin with a helper thread, which its finalize joins while that thread uses the loader. */
#include "tests/nccl/plugins/table.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

static pthread_t helper;
static sem_t stop;

static void *help(void *unused)
{
    while (sem_wait(&stop))
        continue;
    Dl_info info;
    dladdr(&helper, &info);
    plugin_event("threaded", "helper ends");
    return unused;
}

static int init(void **context)
{
    *context = &helper;
    return sem_init(&stop, 0, 0) || pthread_create(&helper, NULL, help, NULL);
}

static int devices(void)
{
    return 1;
}

static void finalize(void *context)
{
    (void)context;
    sem_post(&stop);
    pthread_join(helper, NULL);
}

__attribute__((destructor)) static void on_unload(void)
{
    plugin_event("threaded", "unloaded");
}

const struct table ncclNetPlugin_v12 = {"threaded", init, devices, NULL, finalize};
