/* The threads, which come and go, their choice of operations, and the watchdog. */
#include "tests/torture/torture.h"

#include <sched.h>
#include <time.h>

#define SUCCESSES_MIN 5
#define REPORT_SECONDS 60

/* A place that one thread after another takes. */
struct seat {
    pthread_t thread;
    uint64_t seed;
    bool writes; /* most never take the writer lock, which would order their reads */
    bool taken, leaving;
    const struct operation *doing;
    uint64_t steps, steps_seen;
    double seen_at;
};

static struct operation thread_exits = OCCURRENCE("thread_exits");
static struct operation *operations[128] = {&thread_exits};
static size_t operation_total = 1;
static unsigned weights[EVENT + 1], seat_count;
static bool stopping;

static _Thread_local uint64_t random_state;
static _Thread_local bool seated, wrapped;

/* SplitMix64. */
static uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t limit)
{
    /* Hooks also run on plugreg's threads, which would otherwise all draw the same numbers. */
    static uint64_t unseeded;
    if (!random_state)
        random_state = ADD(unseeded, 1);
    return random_next(&random_state) % limit;
}

void nap(uint64_t microseconds_max)
{
    nanosleep(&(struct timespec){0, (long)random_below(microseconds_max * 1000)}, NULL);
}

void dawdle(void)
{
    if (ONE_IN(256))
        nap(20000); /* longer than a grace period and a close take */
    else if (ONE_IN(64))
        sched_yield();
}

bool inside_section(void)
{
    return wrapped;
}

bool on_own_thread(void)
{
    return seated;
}

void operation_count(struct operation *operation, bool done)
{
    ADD(*(done ? &operation->tally.done : &operation->tally.refused), 1);
}

void schedule_add(struct operation *operation)
{
    for (; operation->name; operation++) {
        REQUIRE(operation_total < COUNT(operations), "too many operations");
        operations[operation_total++] = operation;
        weights[operation->kind] += operation->weight;
    }
}

static struct operation *choose(unsigned kind)
{
    uint64_t rest = random_below(weights[kind]);
    for (struct operation **operation = operations;; operation++) {
        unsigned weight = (*operation)->kind == kind ? (*operation)->weight : 0;
        if (rest < weight)
            return *operation;
        rest -= weight;
    }
}

static void step(struct seat *seat)
{
    struct operation *operation = choose(seat->writes && ONE_IN(2) ? WRITE : READ);
    POKE(seat->doing, operation);
    wrapped = operation->kind == WRITE && ONE_IN(32);
    if (wrapped) {
        struct plugreg_guard guard = plugreg_read_begin();
        operation_count(operation, operation->run());
        plugreg_read_end(guard);
    } else {
        operation_count(operation, operation->run());
    }
    ADD(seat->steps, 1);
    /* With far more threads than cores, readers that never rest would leave few writes to test. */
    if (ONE_IN(seat->writes ? 8 : 128))
        nap(seat_count * 100);
}

static void *sit(void *argument)
{
    struct seat *seat = argument;
    random_state = seat->seed;
    seated = true;
    if (ONE_IN(4))
        plugreg_thread_warm_up();
    allow_stops(true);
    for (uint64_t left = random_below(ONE_IN(4) ? 8 : 8192); left-- && !PEEK(stopping);)
        step(seat);
    allow_stops(false);
    POKE(seat->leaving, true);
    return NULL;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool has_stalled(uint64_t count, uint64_t *seen, double *seen_at, double now)
{
    if (count != *seen || *seen_at == 0) {
        *seen = count;
        *seen_at = now;
    }
    return now - *seen_at > STALL_SECONDS;
}

/* Returns whether the seat is taken. */
static bool tend_seat(struct seat *seat, double now)
{
    if (seat->taken && PEEK(seat->leaving) && !pthread_tryjoin_np(seat->thread, NULL)) {
        seat->taken = seat->leaving = false;
        operation_count(&thread_exits, true);
    }
    if (!seat->taken && !stopping) {
        seat->seed = random_next(&seat->seed);
        seat->taken = true;
        REQUIRE(!pthread_create(&seat->thread, NULL, sit, seat), "cannot start a thread");
    }
    if (seat->taken && has_stalled(PEEK(seat->steps), &seat->steps_seen, &seat->seen_at, now)) {
        const struct operation *doing = PEEK(seat->doing);
        schedule_print();
        REQUIRE(false, "no progress: a thread has been in %s for %d seconds",
                doing && !PEEK(seat->leaving) ? doing->name : "its start or exit", STALL_SECONDS);
    }
    return seat->taken;
}

/* Returns the fewest successes of any operation. */
static uint64_t watch_operations(double now)
{
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < operation_total; i++) {
        struct tally *tally = &operations[i]->tally;
        if (has_stalled(PEEK(tally->done), &tally->seen, &tally->seen_at, now)) {
            schedule_print();
            REQUIRE(false, "no progress: %s has not succeeded for %d seconds", operations[i]->name,
                    STALL_SECONDS);
        }
        fewest = tally->seen < fewest ? tally->seen : fewest;
    }
    return fewest;
}

static void report(double elapsed)
{
    uint64_t done[EVENT + 1] = {0};
    for (size_t i = 0; i < operation_total; i++)
        done[operations[i]->kind] += PEEK(operations[i]->tally.done);
    printf("torture: %.0f s, %" PRIu64 " reads, %" PRIu64
           " writes, %zu descriptors, %zu mappings\n",
           elapsed, done[READ], done[WRITE], count_descriptors(), count_mappings(""));
}

void schedule_run(unsigned seconds, unsigned threads, uint64_t seed)
{
    struct seat *seats = calloc(threads, sizeof *seats);
    REQUIRE(seats, "out of memory");
    seat_count = threads;
    for (unsigned i = 0; i < threads; i++)
        seats[i] = (struct seat){.seed = random_next(&seed), .writes = i % 8 < 3};

    double start = seconds_now(), reported = start;
    for (bool busy = true; busy; sleep_ms(5)) {
        double now = seconds_now();
        busy = false;
        for (unsigned i = 0; i < threads; i++)
            busy |= tend_seat(&seats[i], now);
        const struct seat *seat = &seats[random_below(threads)];
        if (seat->writes && seat->taken)
            stop_now_and_then(seat->thread);
        if (!stopping && watch_operations(now) >= SUCCESSES_MIN && now - start >= seconds)
            POKE(stopping, true);
        /* Once the readers have left, a close would wait for these until its timeout. */
        if (stopping)
            drop_handed_pins();
        if (now - reported >= REPORT_SECONDS || !busy) {
            report(now - start);
            reported = now;
        }
    }
    free(seats);
}

void schedule_print(void)
{
    printf("%-32s %14s %14s\n", "operation", "done", "refused");
    for (size_t i = 0; i < operation_total; i++)
        printf("%-32s %14" PRIu64 " %14" PRIu64 "\n", operations[i]->name,
               PEEK(operations[i]->tally.done), PEEK(operations[i]->tally.refused));
}
