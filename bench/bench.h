/*
 * Benchmarks in C (or C++) on Google Benchmark. A case is a function that does its work
 * run->iterations times; a comparison is one line beside it:
 *
 *     BENCH("param/int", .flags = BENCH_READ | BENCH_SWEEP, .setup = attach)
 *     {
 *         BENCH_REPEAT (run)
 *             BENCH_KEEP(ofi_cq_read_count());
 *     }
 *     BENCH_FASTER("param/int", "param/mutex_getter", 10);
 *
 * List the file in bench/CMakeLists.txt, and run it with ./dev bench --quick SUITE[:REGEX].
 */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* One thread's share of one measurement. */
struct bench_run {
    int64_t iterations;
    int64_t size;  /* one of the case's sizes, or 0 */
    void *fixture; /* what the case's setup returned */
    int thread;    /* from 0 */
    size_t
        cursor; /* the case's own, kept between its calls; starts at a different place each time */
};

/* Without BENCH_READ a case runs on one unpinned thread, and is timed by the wall clock. */
enum bench_flag {
    BENCH_READ = 1 << 0,       /* two pinned threads, thread CPU time, and an instruction count */
    BENCH_SWEEP = 1 << 1,      /* a read: also from one thread to twice the cores */
    BENCH_LATENCY = 1 << 2,    /* also times small batches, for p50, p99 and a read's p999 */
    BENCH_EVERYWHERE = 1 << 3, /* also from an executable, as C++, and built by clang */
};

#define BENCH_SIZES_MAX 6

/* Give the fields in this order, which C++ insists on. */
struct bench_case {
    const char *name; /* "group/case": a group shares a plot */
    unsigned flags;
    /* The extra runs of the flags, and those with a background, use only the first size. */
    int64_t sizes[BENCH_SIZES_MAX];
    /* Untimed. Called once for each size; cases with the same setup share its result until exit. */
    void *(*setup)(int64_t size);
    /* Adds runs during which other threads keep calling this: one writer, or many busy readers. */
    void (*background)(void *fixture);
    int background_threads; /* 0 means 1 */
    int batch; /* iterations in a latency sample; 0 means 250 for a read, and 1 for a write */
    void (*before_sample)(struct bench_run *run); /* untimed */
};

/*
 * BENCH(name, fields...) { body }. The body sees `run`, and is called several times for one
 * measurement. It is compiled at each 16-byte offset in a cache line and the copies share the
 * iterations, so that no case wins by the luck of where its loop fell.
 */
#define BENCH(...) BENCH_NUMBERED_(__COUNTER__, __VA_ARGS__)
#define BENCH_REPEAT(run) for (int64_t bench_left = (run)->iterations; bench_left; bench_left--)

/* Makes the compiler compute an integer or a pointer, and read memory again afterwards. */
#define BENCH_KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/*
 * Comparisons. Each side is a case's name, then any of `size:N`, `threads:N`, `threads:all`,
 * `background:N` and a figure other than the mean time: `p50`, `p99`, `p999` or a counter's name.
 * Sizes that are left open are compared one by one; a peer without sizes serves for all. Add
 * `.stretch = true` after the number for a goal that is hoped for rather than promised.
 */
#define BENCH_AT_MOST(ours, peer, ...) \
    BENCH_COMPARE_(__COUNTER__, "at_most", ours, peer, __VA_ARGS__)
#define BENCH_FASTER(ours, peer, ...) BENCH_COMPARE_(__COUNTER__, "faster", ours, peer, __VA_ARGS__)
#define BENCH_ADDS_AT_MOST(ours, peer, ...) \
    BENCH_COMPARE_(__COUNTER__, "adds", ours, peer, __VA_ARGS__)
#define BENCH_BESIDE(ours, peer) BENCH_COMPARE_(__COUNTER__, "faster", ours, peer, 0)
#define BENCH_UNDER(ours, ...) BENCH_COMPARE_(__COUNTER__, "at_most", ours, "", __VA_ARGS__)

/* Leaves out preparation. Each reads a clock, so use them around microseconds, not nanoseconds. */
void bench_pause(struct bench_run *run);
void bench_resume(struct bench_run *run);

/* The CPU time of all threads, so that it counts what the reclaimer does on another core. */
double bench_process_cpu_ns(void);

/* Reports a further figure, such as "bytes". */
void bench_counter(struct bench_run *run, const char *name, double value);

/* In a setup: its cases are reported as skipped, with this static text. Returns NULL. */
void *bench_skip(const char *reason);

/* These end the program with a message. The call in BENCH_OK passes BENCH_WHY as its `why`. */
#define BENCH_CHECK(condition) ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, #condition))
#define BENCH_OK(call) BENCH_CHECK((call) == PLUGREG_OK)
#define BENCH_WHY (bench_why())

/* The file that plugreg_bench_plugin(name) builds. */
#define BENCH_PLUGIN(name) BENCH_PLUGIN_DIR "/lib" name ".so"

/* The rest serves the macros. */

#define BENCH_COPIES 4
typedef void bench_loop(struct bench_run *run);

struct bench_comparison {
    const char *kind, *ours, *peer;
    double target;
    bool stretch;
};

void bench_add_case(const struct bench_case *spec, bench_loop *const copies[BENCH_COPIES]);
void bench_add_comparison(const struct bench_comparison *comparison);
char **bench_why(void);
__attribute__((noreturn, cold)) void bench_fail(const char *file, int line, const char *what);
int bench_main(int argc, char **argv);

#if defined(__x86_64__) || defined(__i386__)
#define BENCH_NOPS_ "16"
#else
#define BENCH_NOPS_ "4"
#endif

#define BENCH_COPY_(id, copy)                                                             \
    __attribute__((aligned(64))) static void bench_##id##_##copy(struct bench_run *run)   \
    {                                                                                     \
        __asm__ volatile(".rept " #copy " * " BENCH_NOPS_ "\nnop\n.endr" : : : "memory"); \
        bench_##id(run);                                                                  \
    }

#define BENCH_NUMBERED_(id, ...) BENCH_DEFINE_(id, __VA_ARGS__)
#define BENCH_DEFINE_(id, ...)                                                               \
    PLUGREG_INLINE void bench_##id(struct bench_run *run);                                   \
    BENCH_COPY_(id, 0)                                                                       \
    BENCH_COPY_(id, 1)                                                                       \
    BENCH_COPY_(id, 2)                                                                       \
    BENCH_COPY_(id, 3)                                                                       \
    __attribute__((constructor)) static void bench_##id##_add(void)                          \
    {                                                                                        \
        static const struct bench_case spec = {.name = __VA_ARGS__};                         \
        static bench_loop *const copies[] = {bench_##id##_0, bench_##id##_1, bench_##id##_2, \
                                             bench_##id##_3};                                \
        bench_add_case(&spec, copies);                                                       \
    }                                                                                        \
    PLUGREG_INLINE void bench_##id(struct bench_run *run)

#define BENCH_COMPARE_(id, ...) BENCH_DEFINE_COMPARISON_(id, __VA_ARGS__)
#define BENCH_DEFINE_COMPARISON_(id, how, left, right, ...)                         \
    __attribute__((constructor)) static void bench_##id##_compare(void)             \
    {                                                                               \
        static const struct bench_comparison comparison = {                         \
            .kind = (how), .ours = (left), .peer = (right), .target = __VA_ARGS__}; \
        bench_add_comparison(&comparison);                                          \
    }                                                                               \
    struct bench_comparison

PLUGREG_END_DECLS

#endif
