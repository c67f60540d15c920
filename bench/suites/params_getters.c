#include "bench/suites/params.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool initialized;
static int64_t value;

__attribute__((cold, noinline)) static int64_t initialize(void)
{
    const char *text = getenv("OFI_NCCL_PEER");
    __atomic_store_n(&value, text ? strtoll(text, NULL, 0) : 4, __ATOMIC_RELAXED);
    __atomic_store_n(&initialized, true, __ATOMIC_RELEASE);
    return __atomic_load_n(&value, __ATOMIC_RELAXED);
}

int64_t getter_behind_flag(void)
{
    return __atomic_load_n(&initialized, __ATOMIC_ACQUIRE)
               ? __atomic_load_n(&value, __ATOMIC_RELAXED)
               : initialize();
}

int64_t getter_behind_mutex(void)
{
    pthread_mutex_lock(&mutex);
    int64_t result = getter_behind_flag();
    pthread_mutex_unlock(&mutex);
    return result;
}
