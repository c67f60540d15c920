/* Each build leaves one thing behind that points into the plugin. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static int calls;

__attribute__((unused)) static void note(void *unused)
{
    (void)unused;
    __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
}

#if defined(LEAVES_key)
int leave(void)
{
    pthread_key_t key;
    return pthread_key_create(&key, note) || pthread_setspecific(key, &calls);
}
#elif defined(LEAVES_c11_key)
int leave(void)
{
    tss_t key;
    return tss_create(&key, note) != thrd_success || tss_set(key, &calls) != thrd_success;
}
#elif defined(LEAVES_thread) || defined(LEAVES_unseen)
static void *idle(void *unused)
{
    while (usleep(1000) <= 0)
        note(unused);
    return NULL;
}

#ifdef LEAVES_unseen /* it exports nothing, which changes the layout of its tables */
__attribute__((constructor)) static
#endif
    int
    leave(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, idle, NULL) || pthread_detach(thread);
}
#elif defined(LEAVES_handler)
static void handle(int number)
{
    (void)number;
    note(NULL);
}

int leave(void)
{
    return signal(SIGUSR1, handle) == SIG_ERR;
}
#elif defined(LEAVES_putenv)
int leave(void)
{
    static char setting[] = "LEFT_BY_PLUGIN=yes";
    return putenv(setting);
}
#elif defined(LEAVES_on_exit)
static void at_end(int status, void *unused)
{
    (void)status;
    note(unused);
}

int leave(void)
{
    return on_exit(at_end, NULL);
}
#elif defined(LEAVES_timer)
int leave(void)
{
    timer_t timer;
    return timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer);
}
#elif defined(LEAVES_lookup)
int leave(void)
{
    int (*put)(char *);
    static char setting[] = "LEFT_BY_LOOKUP=yes";
    *(void **)&put = dlsym(RTLD_DEFAULT, "putenv");
    return put(setting);
}
#elif defined(LEAVES_with_dependency)
int registry_add(const int *number);

int leave(void)
{
    calls = 1;
    return registry_add(&calls);
}
#elif defined(LEAVES_with_namesake) /* its dependency has a `listen` of its own */
int namesake(const int *number) __asm__("listen");

int leave(void)
{
    return calls < 0 && namesake(&calls);
}
#elif defined(LEAVES_in_shared)
__attribute__((weak)) const int *shared_registry;

int leave(void)
{
    calls = 1;
    shared_registry = &calls;
    return 0;
}
#elif defined(LEAVES_in_static) /* from a static library that the program has too */
const int *static_registry;

int leave(void)
{
    calls = 1;
    static_registry = &calls;
    return 0;
}
#else /* only the pool of threads in libgomp: what `#pragma omp parallel` compiles to */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

int leave(void)
{
    GOMP_parallel(note, NULL, 4, 0);
    return __atomic_load_n(&calls, __ATOMIC_RELAXED) != 4;
}
#endif
