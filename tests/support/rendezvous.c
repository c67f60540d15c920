#include "tests/support/rendezvous.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <time.h>

static struct {
    void (*always)(void), (*once)(void);
    unsigned times;
} events[EVENTS_MAX];

void raise_event(unsigned event)
{
    __atomic_add_fetch(&events[event].times, 1, __ATOMIC_ACQ_REL);
    void (*handler)(void) = __atomic_exchange_n(&events[event].once, NULL, __ATOMIC_ACQ_REL);
    if (!handler)
        handler = __atomic_load_n(&events[event].always, __ATOMIC_ACQUIRE);
    if (handler)
        handler();
}

void on(unsigned event, void (*handler)(void))
{
    __atomic_store_n(&events[event].always, handler, __ATOMIC_RELEASE);
}

void once_on(unsigned event, void (*handler)(void))
{
    __atomic_store_n(&events[event].once, handler, __ATOMIC_RELEASE);
}

unsigned raised(unsigned event)
{
    return __atomic_load_n(&events[event].times, __ATOMIC_ACQUIRE);
}

struct crew {
    void (*body)(void);
    bool repeat;
    size_t count, finished;
    pthread_t threads[];
};

static void *crew_main(void *argument)
{
    struct crew *crew = argument;
    crew->body();
    /* A yield outside any section keeps grace periods short on a machine with few cores. */
    while (__atomic_load_n(&crew->repeat, __ATOMIC_RELAXED) && !sched_yield())
        crew->body();
    __atomic_add_fetch(&crew->finished, 1, __ATOMIC_RELAXED);
    return NULL;
}

static struct crew *crew_make(size_t count, void (*body)(void), bool repeat)
{
    struct crew *crew = malloc(sizeof *crew + count * sizeof *crew->threads);
    if (!crew)
        abort();
    *crew = (struct crew){.body = body, .repeat = repeat, .count = count};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)256 << 10);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&crew->threads[i], &attributes, crew_main, crew), 0);
    pthread_attr_destroy(&attributes);
    return crew;
}

struct crew *crew_start(size_t count, void (*body)(void))
{
    return crew_make(count, body, false);
}

struct crew *crew_repeat(size_t count, void (*body)(void))
{
    return crew_make(count, body, true);
}

void crew_join(struct crew *crew)
{
    __atomic_store_n(&crew->repeat, false, __ATOMIC_RELAXED);
    for (size_t i = 0; i < crew->count; i++)
        pthread_join(crew->threads[i], NULL);
    free(crew);
}

void assert_still_waiting(const struct crew *crew)
{
    await_others_blocked();
    assert_int_equal(__atomic_load_n(&crew->finished, __ATOMIC_RELAXED), 0);
}

struct crew *crew_start_waiting(size_t count, void (*body)(void))
{
    struct crew *crew = crew_start(count, body);
    assert_still_waiting(crew);
    return crew;
}

static sem_t stalled, resumed;

__attribute__((constructor)) static void make_semaphores(void)
{
    sem_init(&stalled, 0, 0);
    sem_init(&resumed, 0, 0);
}

void stall(void)
{
    sem_post(&stalled);
    while (sem_wait(&resumed))
        continue;
}

void await_stall(void)
{
    struct timespec deadline = {.tv_sec = time(NULL) + 30};
    while (sem_timedwait(&stalled, &deadline))
        if (errno != EINTR)
            fail_msg("no thread came to stall");
}

void resume(void)
{
    sem_post(&resumed);
}

struct crew *stall_in(unsigned event, void (*cause)(void))
{
    once_on(event, stall);
    struct crew *crew = crew_start(1, cause);
    await_stall();
    return crew;
}

static void await_all_and_resume(void)
{
    await_others_blocked();
    resume();
}

struct crew *resume_when_all_wait(void)
{
    return crew_start(1, await_all_and_resume);
}

void outlast_and_resume(struct crew *waiters, unsigned limit_ms)
{
    sleep_ms(limit_ms + 500);
    assert_still_waiting(waiters);
    resume();
    crew_join(waiters);
}

static bool has_thread_named(const char *wanted)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        abort();
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        char path[sizeof "/proc/self/task//comm" + NAME_MAX], name[32];
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = fopen(path, "re");
        found = file && fscanf(file, "%31s", name) == 1 && !strcmp(name, wanted);
        if (file)
            fclose(file);
    }
    closedir(folder);
    return found;
}

/* A new thread has its name by the time that it blocks. It leaves when it has no work left. */
void await_reclaimer_at_rest(void)
{
    await_others_blocked();
    assert_eventually(!has_thread_named("plugreg-grace"));
    await_others_blocked();
}
