#include "tests/support/support.h"

#include <plugreg/read.h>

#include <pthread.h>
#include <semaphore.h>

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
