#include "tests/support/support.h"

#include <plugreg/read.h>

#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

struct threads {
    void (*body)(void *user, size_t number);
    void *user;
    size_t count, numbered;
    pthread_barrier_t start;
    pthread_t ids[];
};

static void *thread_main(void *argument)
{
    struct threads *threads = argument;
    size_t number = __atomic_fetch_add(&threads->numbered, 1, __ATOMIC_RELAXED);
    pthread_barrier_wait(&threads->start);
    threads->body(threads->user, number);
    return NULL;
}

struct threads *threads_start(size_t count, void (*body)(void *user, size_t number), void *user)
{
    struct threads *threads = malloc(sizeof *threads + count * sizeof *threads->ids);
    if (!threads)
        abort();
    *threads = (struct threads){.body = body, .user = user, .count = count};
    pthread_barrier_init(&threads->start, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads->ids[i], NULL, thread_main, threads), 0);
    return threads;
}

void threads_join(struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        pthread_join(threads->ids[i], NULL);
    pthread_barrier_destroy(&threads->start);
    free(threads);
}

/* How often the thread has gone to sleep; -1 unless it is asleep now. */
static long count_sleeps(const char *thread)
{
    char path[sizeof "/proc/self/task//status" + NAME_MAX], text[4096];
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    static const char label[] = "\nvoluntary_ctxt_switches:";
    const char *count = strstr(text, label);
    return count && strstr(text, "\nState:\tS") ? strtol(count + strlen(label), NULL, 10) : -1;
}

static long count_sleeps_of_others(void)
{
    DIR *folder = opendir("/proc/self/task");
    long total = 0;
    for (const struct dirent *entry; folder && total >= 0 && (entry = readdir(folder));) {
        long thread = strtol(entry->d_name, NULL, 10);
        long sleeps = thread && thread != syscall(SYS_gettid) ? count_sleeps(entry->d_name) : 0;
        total = sleeps < 0 ? -1 : total + sleeps;
    }
    if (!folder || closedir(folder))
        abort();
    return total;
}

/* Equal counts in two passes show that none woke, or woke another, in between. */
void await_others_blocked(void)
{
    for (int polls = 0; polls < 60000; polls++) {
        long sleeps = count_sleeps_of_others();
        if (sleeps >= 0 && sleeps == count_sleeps_of_others())
            return;
        sleep_ms(1);
    }
    fputs("the other threads never came to rest\n", stderr);
    abort();
}

struct stuck_reader {
    struct threads *thread;
    sem_t inside, leave;
};

static void stay_inside(void *user, size_t number)
{
    (void)number;
    struct stuck_reader *reader = user;
    struct plugreg_guard guard = plugreg_read_begin();
    sem_post(&reader->inside);
    while (sem_wait(&reader->leave))
        continue;
    plugreg_read_end(guard);
}

struct stuck_reader *stuck_reader_start(void)
{
    struct stuck_reader *reader = malloc(sizeof *reader);
    if (!reader)
        abort();
    sem_init(&reader->inside, 0, 0);
    sem_init(&reader->leave, 0, 0);
    reader->thread = threads_start(1, stay_inside, reader);
    while (sem_wait(&reader->inside))
        continue;
    return reader;
}

void stuck_reader_stop(struct stuck_reader *reader)
{
    sem_post(&reader->leave);
    threads_join(reader->thread);
    free(reader);
}
