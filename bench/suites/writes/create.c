/* Making, listing and removing slots. */
#include "bench/suites/codec.h"

#include "registry/base/clock.h"

#include <malloc.h>
#include <stdio.h>

static void add_slots(struct plugreg *registry, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "codec_%ld", (long)i);
        codec_slot(registry, name, true);
    }
}

static double heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* The bytes include malloc's own and the slot's share of the name table. */
BENCH("slots/create", .sizes = {1000, 10000, 100000})
{
    int64_t spent = 0;
    BENCH_REPEAT (run) {
        bench_pause(run);
        malloc_trim(0); /* so that the small sizes pay for fresh pages too */
        struct plugreg *registry = codec_registry();
        double before = heap_in_use();
        bench_resume(run);
        spent -= clock_now();
        add_slots(registry, run->size);
        spent += clock_now();
        bench_pause(run);
        BENCH_OK(plugreg_drain(registry, 60000, BENCH_WHY));
        bench_counter(run, "bytes", (heap_in_use() - before) / (double)run->size);
        plugreg_destroy(registry);
        bench_resume(run);
    }
    bench_counter(run, "each_ns", (double)spent / (double)(run->iterations * run->size));
}
BENCH_UNDER("slots/create bytes", 512);
/* Linear, with room for the caches that the larger registry outgrows: quadratic would be 100. */
BENCH_AT_MOST("slots/create size:100000 each_ns", "slots/create size:1000 each_ns", 3);

static void *filled_registry(int64_t size)
{
    struct plugreg *registry = codec_registry();
    add_slots(registry, size);
    return registry;
}

BENCH("slots/create_and_remove", .sizes = {1000, 100000}, .setup = filled_registry)
{
    BENCH_REPEAT (run)
        plugreg_slot_remove(codec_slot(run->fixture, "passing", true));
}

BENCH("slots/list", .sizes = {1000, 100000}, .setup = filled_registry)
{
    BENCH_REPEAT (run) {
        const struct plugreg_item *items;
        BENCH_OK(plugreg_list(run->fixture, &items, BENCH_WHY));
        plugreg_list_free(items);
    }
}
