/* What the torture program's subjects share. */
#ifndef TESTS_TORTURE_TORTURE_H
#define TESTS_TORTURE_TORTURE_H

#include "atomics/publish.h"
#include "tests/support/support.h"
#include "tests/torture/plugin.h"

#include <plugreg/plugreg.h>

#include <inttypes.h>
#include <pthread.h>

#define THREADS_MIN 4
#define THREADS_MAX 4096

/* Relaxed like PEEK, so that the program's own bookkeeping hides no race from ThreadSanitizer. */
#define POKE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_RELAXED)
/* If the variable is not `seen`, this is false and `seen` becomes what it is. */
#define REPLACE(variable, seen, value)                                                \
    __atomic_compare_exchange_n(&(variable), &(seen), value, false, __ATOMIC_RELAXED, \
                                __ATOMIC_RELAXED)

/* Every operation must succeed again and again, or the run fails as having shown nothing. */
struct operation {
    const char *name;
    bool (*run)(void); /* false if it was rightly refused, or found nothing to do */
    enum {
        READ,
        WRITE,
        EVENT, /* not run, but counted with operation_count where it is seen */
    } kind;
    unsigned weight;
    struct tally {
        uint64_t done, refused;
        uint64_t seen; /* the watchdog's, with the time when `done` last changed */
        double seen_at;
    } tally;
};

/* clang-format off */
#define OPERATION(function, kind, weight) {#function, function, kind, weight, {0}}
#define OCCURRENCE(name) {name, NULL, EVENT, 0, {0}}
#define OPERATIONS_END {NULL, NULL, EVENT, 0, {0}}
/* clang-format on */

/* `start` runs before the threads, and `finish` checks the final state after them. */
struct subject {
    struct operation *operations;
    void (*start)(void), (*finish)(void);
};

extern const struct subject holding, lives, param_reads, param_writes, pauses, registries,
    slot_crowd, slot_model, slot_reads, slot_watching, slot_writes, slots, vendors;
extern struct plugreg *registry;

/* schedule.c */

/* How long an operation may run, or go without a success. */
#define STALL_SECONDS 120

void schedule_add(struct operation *operations);
/* Runs for `seconds`, and then until every operation has succeeded a few times. */
void schedule_run(unsigned seconds, unsigned threads, uint64_t seed);
void schedule_print(void);
void operation_count(struct operation *operation, bool done);

double seconds_now(void);
uint64_t random_below(uint64_t limit);
#define ONE_IN(count) (!random_below(count))
#define ANY_OF(array) ((array)[random_below(COUNT(array))])
/* Sleeps for a random time. */
void nap(uint64_t microseconds_max);
/* Lets writers get ahead of a thread that holds something. */
void dawdle(void);
/* Whether the schedule has put a read section around this write. */
bool inside_section(void);
bool on_own_thread(void);

/* pauses.c */

enum pause {
    SLOW_INIT,
    SLOW_FINI,
    SLOW_ADMIT,
    SLOW_RELEASE,
    SLOW_LISTENER,
    STOPPED_THREAD,
    STOPPED_PROCESS, /* last, since a run may leave it out */
};
/* Makes a hook slow: often a little, and a few times a second by tens of milliseconds. */
void linger(enum pause kind);
/* For the calling thread. A sanitizer cannot handle a signal while a thread starts or exits. */
void allow_stops(bool allowed);
/* A few times a second this stops `thread` for a while, and as often the whole process. */
void stop_now_and_then(pthread_t thread);

/* checks.c */

_Noreturn void violation(const char *file, int line, const char *format, ...) PLUGREG_PRINTF(3, 4);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : violation(__FILE__, __LINE__, __VA_ARGS__))

/* Pass &reason as the call's `why`. True for success; a failure must be among `allowed`. */
extern _Thread_local char *reason;
#define MAY(status) (UINT64_C(1) << PLUGREG_##status)
#define MAY_BE_BUSY (MAY(BACKLOG_FULL) | MAY(TIMEOUT))
#define ATTEMPT(call, allowed) attempt(call, (allowed) | MAY_BE_BUSY, __FILE__, __LINE__)
#define MUST(call) attempt(call, 0, __FILE__, __LINE__)
#define INSIST(call, allowed)       \
    while (!ATTEMPT(call, allowed)) \
    continue
bool attempt(enum plugreg_status status, uint64_t allowed, const char *file, int line);

/* Something that one thread at a time writes, so that its every state is known. */
struct model {
    bool claimed;
    uint64_t version; /* of the last write that has returned */
};
bool model_claim(struct model *model);
void model_release(struct model *model);
void model_advance(struct model *model, uint64_t version);
/* Before a read: the oldest version that it may give. */
uint64_t model_floor(const struct model *model);
/* After it. `last` is this thread's own, for one kind of read. */
void require_fresh(const char *what, uint64_t version, uint64_t floor, uint64_t *last);

/* terms.c: the time for which hooks may run, until a destroy, a remove or an unlisten succeeds. */

struct term {
    struct model model;
    bool is_over;
    int unfinished, finishing; /* a registry's plugins that have had no fini, and are having it */
};
struct term *term_begin(void);
/* For the start and the end of a hook. */
void term_check(const struct term *term, const char *hook, const char *ending);
/* True if `status`, of the call that ends it, is success. `term` may be NULL. */
bool term_end(struct term *term, enum plugreg_status status, uint64_t allowed);

/* lives.c: what an init or admit hook makes, and a fini or release hook poisons and frees. */

struct life {
    uint64_t version; /* rises with each life */
    struct table table;
    int id;
    size_t owner;
    uint64_t seal;
};
/* For the start and the end of each of those hooks. The image must be in the phase `from`. */
void image_move(struct image *image, size_t owner, enum phase from, enum phase to);
struct life *life_begin(const struct table *table, size_t owner);
void life_end(struct life *life);
/* Calls into its library, and returns its version. */
uint64_t life_use(const struct life *life);

/* holding.c: pins that another thread checks and drops. */

struct held {
    const void *pinned;
    const struct life *life;
    void (*unpin)(const void *pinned);
    uint64_t version;
};
void hand_over(struct held held);
void drop_handed_pins(void);

/* files.c: unlike those of the test support, these keep no memory, and any thread may call them. */

void file_overwrite(const char *path, const void *bytes, size_t size);
void file_replace(const char *path, const void *bytes, size_t size);

#endif
