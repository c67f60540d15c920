/* The same names, in the same random order, for every table. */
#ifndef BENCH_SUITES_LOOKUP_LOOKUP_H
#define BENCH_SUITES_LOOKUP_LOOKUP_H

#include "bench/bench.h"

PLUGREG_BEGIN_DECLS

/* Too many for a branch predictor to learn. */
#define QUERY_COUNT (1u << 17)
#define COLD_BATCH 256
#define LATENCY_BATCH 16

enum shape {
    SHAPE_MIXED, /* one to three words and a number: 5 to about 40 bytes */
    SHAPE_SHORT, /* 2 to 5 bytes */
    SHAPE_LONG,  /* paths of 60 to 120 bytes that begin alike */
};

struct key {
    const char *text; /* ends with a NUL */
    size_t length;
};

struct lookups {
    const struct key *present, *absent; /* QUERY_COUNT each; none points into a table */
    void *table;
};

/* How to fill and search one kind of table. `find` gives NULL for an absent name. */
typedef void *table_make(const struct key *names, size_t count);
typedef const void *table_find(void *table, int thread, struct key key);

/* Makes the table, and checks that it finds what it should and nothing else. */
struct lookups *lookups_new(enum shape shape, int64_t count, table_make *make, table_find *find);

/* A caller has its name at hand. Without this, a tail would be the wait for the next queries. */
void fetch_queries(struct bench_run *run);

/* Reads enough memory to push a table out of every cache. */
void evict_caches(void);

#define LOOKUP_LOOP(run, find, keys, count)                                     \
    do {                                                                        \
        const struct lookups *lookups = (const struct lookups *)(run)->fixture; \
        const struct key *queries = lookups->keys;                              \
        void *searched = lookups->table;                                        \
        int thread = (run)->thread;                                             \
        size_t next = (run)->cursor, end = next + (size_t)(count);              \
        for (; next != end; next++)                                             \
            BENCH_KEEP(find(searched, thread, queries[next % QUERY_COUNT]));    \
        (run)->cursor = end;                                                    \
    } while (0)

#define LOOKUP_SETUP_(function, shape, make, find)   \
    static void *function(int64_t size)              \
    {                                                \
        return lookups_new(shape, size, make, find); \
    }

/* Every case for one table. `write` adds and removes a name, or is NULL; it gets the lookups. */
#define LOOKUP_CASES(label, make, find, write, more_flags)                                       \
    LOOKUP_SETUP_(make##_mixed, SHAPE_MIXED, make, find)                                         \
    LOOKUP_SETUP_(make##_short, SHAPE_SHORT, make, find)                                         \
    LOOKUP_SETUP_(make##_long, SHAPE_LONG, make, find)                                           \
    BENCH("hit/" label, .flags = BENCH_READ | BENCH_SWEEP | BENCH_LATENCY | (more_flags),        \
          .sizes = {1000, 1, 10, 10000, 100000}, .setup = make##_mixed, .background = (write),   \
          .batch = LATENCY_BATCH, .before_sample = fetch_queries)                                \
    {                                                                                            \
        LOOKUP_LOOP(run, find, present, run->iterations);                                        \
    }                                                                                            \
    BENCH("miss/" label, .flags = BENCH_READ, .sizes = {1000, 100000}, .setup = make##_mixed)    \
    {                                                                                            \
        LOOKUP_LOOP(run, find, absent, run->iterations);                                         \
    }                                                                                            \
    BENCH("short/" label, .flags = BENCH_READ, .sizes = {1000}, .setup = make##_short)           \
    {                                                                                            \
        LOOKUP_LOOP(run, find, present, run->iterations);                                        \
    }                                                                                            \
    BENCH("long/" label, .flags = BENCH_READ, .sizes = {1000, 10, 100000}, .setup = make##_long) \
    {                                                                                            \
        LOOKUP_LOOP(run, find, present, run->iterations);                                        \
    }                                                                                            \
    BENCH("cold_256/" label, .sizes = {100000}, .setup = make##_mixed)                           \
    {                                                                                            \
        BENCH_REPEAT (run) {                                                                     \
            bench_pause(run);                                                                    \
            evict_caches();                                                                      \
            bench_resume(run);                                                                   \
            LOOKUP_LOOP(run, find, present, COLD_BATCH);                                         \
        }                                                                                        \
    }                                                                                            \
    struct lookups

/* Compares each of those cases with ours. */
#define LOOKUP_TARGETS(label)                                  \
    BENCH_FASTER("hit/plugreg size:1", "hit/" label, 3);       \
    BENCH_FASTER("hit/plugreg size:10", "hit/" label, 3);      \
    BENCH_FASTER("hit/plugreg size:1000", "hit/" label, 3);    \
    BENCH_FASTER("hit/plugreg size:10000", "hit/" label, 3);   \
    BENCH_FASTER("hit/plugreg size:100000", "hit/" label, 2);  \
    BENCH_FASTER("hit/plugreg p99", "hit/" label " p99", 1.5); \
    BENCH_FASTER("hit/plugreg p999", "hit/" label " p999", 1); \
    BENCH_FASTER("miss/plugreg", "miss/" label, 2);            \
    BENCH_FASTER("short/plugreg", "short/" label, 3);          \
    BENCH_FASTER("long/plugreg", "long/" label, 2);            \
    BENCH_FASTER("cold_256/plugreg", "cold_256/" label, 2)

/* What the writers add and remove. No query asks for it. */
#define PASSING_NAME "a name that comes and goes"

PLUGREG_END_DECLS

#endif
