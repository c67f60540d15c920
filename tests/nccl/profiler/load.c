/* Many events: under constant swapping, and what they cost. */
#include "tests/nccl/profiler/stand_in.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#define a spy('a')

#ifdef UNDER_TSAN
#define ROUNDS 30
#else
#define ROUNDS 300
#endif

static atomic_bool is_over;

/* What one thread hands to whichever comes next, as NCCL's threads do to its proxy. */
static struct {
    pthread_mutex_t lock;
    struct operation operation;
    void *open;
} handed = {.lock = PTHREAD_MUTEX_INITIALIZER};
static void *lasting;

static void hand_over(struct operation *operation, void **open)
{
    pthread_mutex_lock(&handed.lock);
    struct operation other = handed.operation;
    void *others_open = handed.open;
    handed.operation = *operation;
    handed.open = *open;
    pthread_mutex_unlock(&handed.lock);
    *operation = other;
    *open = others_open;
}

/* Odd threads make and destroy communicators, while others still call with their contexts. */
static void make_traffic(void *unused, size_t number)
{
    (void)unused;
    while (!is_over) {
        void *communicator = number % 2 ? communicator_create(2 + number) : lasting;
        for (int i = 0; i < 200; i++) {
            struct operation operation = enqueue(communicator);
            void *open = start(communicator, EVENT_PROXY_CTRL, NULL);
            hand_over(&operation, &open);
            progress(operation);
            stop(open);
        }
        if (number % 2)
            communicator_destroy(communicator);
        sleep_ms(1);
    }
}

static void no_call_goes_astray_under_constant_swapping(void)
{
    static const char *const files[] = {SPY("a"), SPY("b"), NULL, SPY("c"), SPY("kept")};
    spy('a')->asks = ALL_BUT_KERNELS;
    spy('b')->asks = EVENT_COLL;
    spy('c')->asks = EVENT_NET;
    spy('k')->asks = EVENT_PROXY_OP | EVENT_PROXY_CTRL;
    lasting = communicator_create(1);
    struct threads *threads = threads_start(4, make_traffic, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        const char *file = files[round % 5];
        if (!file) {
            plugreg_slot_unload(slot(1 + round % 3));
            continue;
        }
        struct spy *own = spy(strrchr(file, '-')[1]);
        assert_ok(swap(1 + round % 3, file));
        long stops = own->stops;
        assert_eventually(own->stops > stops);
    }
    is_over = true;
    threads_join(threads);
    stop(handed.open);
    for (int number = 1; number <= 3; number++)
        plugreg_slot_unload(slot(number));
    assert_ok(plugreg_drain(registry(), 30000, &last_why));
    for (const char *letter = "abck"; *letter; letter++) {
        struct spy *own = spy(*letter);
        assert_int_equal(own->inits, own->finalizes);
        assert_int_equal(own->starts, own->stops + own->open_at_finalize);
    }
}

static void keep_reducing(void *communicator, size_t number)
{
    (void)number;
    while (!is_over)
        all_reduce(communicator);
}

static void a_swap_under_traffic_finalizes_with_nothing_open(void)
{
    a->asks = ALL_BUT_KERNELS;
    struct threads *threads = threads_start(2, keep_reducing, communicator_create(1));
    for (int round = 1; round <= ROUNDS / 10; round++) {
        long records = a->records;
        assert_ok(swap(1, SPY("a")));
        assert_eventually(a->records > records);
        plugreg_slot_unload(slot(1));
        assert_eventually(a->finalizes == round);
        assert_int_equal(a->open_at_finalize, 0);
    }
    is_over = true;
    threads_join(threads);
}

#if !defined(UNDER_ASAN) && !defined(UNDER_TSAN)
#define COUNTS_CALLS
static _Thread_local long locks, allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks++;
    int error;
    while ((error = pthread_mutex_trylock(mutex)) == EBUSY)
        sched_yield();
    return error;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#endif

static long count_page_faults(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_minflt;
}

static void flip_mask(struct spy *own)
{
    spy_write_mask(own, *own->mask ^ EVENT_P2P);
}

static void events_take_no_lock_and_no_memory(void)
{
#ifdef COUNTS_CALLS
    void *communicator = communicator_create(1);
    a->asks = spy('b')->asks = ALL_BUT_KERNELS;
    a->at_stop = flip_mask;
    assert_ok(swap(1, SPY("a")));
    locks = allocations = 0;
    assert_ok(swap(2, SPY("b")));
    assert_true(locks > 0 && allocations > 0);

    locks = allocations = 0;
    for (int i = 0; i < 20000; i++)
        all_reduce(communicator);
    long faults = count_page_faults();
    for (int i = 0; i < 200000; i++)
        all_reduce(communicator);
    assert_true(locks == 0 && allocations == 0);
    assert_int_equal(a->stops, 9 * 220000);
    /* A byte for each event would be 440 pages. The kernel makes a few faults of its own. */
    assert_in_range(count_page_faults() - faults, 0, 100);
#else
    (void)count_page_faults, (void)flip_mask;
    scenario_skip("the sanitizer has its own malloc");
#endif
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        SCENARIO(no_call_goes_astray_under_constant_swapping),
        SCENARIO(a_swap_under_traffic_finalizes_with_nothing_open),
        SCENARIO(events_take_no_lock_and_no_memory),
    };
    return scenarios_run(scenarios, COUNT(scenarios), arguments);
}
