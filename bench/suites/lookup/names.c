#include "bench/suites/lookup/lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NAME_ROOM 160

static size_t scramble(size_t number)
{
    return (size_t)XXH3_64bits(&number, sizeof number);
}

/* Different numbers give different names. */
static size_t spell(char name[NAME_ROOM], enum shape shape, size_t number)
{
    static const char *const words[] = {
        "net_",   "ib_",    "collnet_", "tuner_", "profiler_", "efa_", "gin_",  "transport_",
        "verbs_", "sharp_", "ucx_",     "codec_", "rdma_",     "shm_", "cuda_", "bootstrap_"};
    static const char *const starts[] = {"", "", "q", "ib"};
    size_t bits = scramble(number);
    const char *first = words[bits % 16], *second = words[bits / 16 % 16],
               *third = words[bits / 256 % 16];
    size_t more_words = bits / 4096 % 3;
    if (shape == SHAPE_SHORT)
        return (size_t)snprintf(name, NAME_ROOM, "%s%02zx", starts[bits % 4], number);
    if (shape == SHAPE_MIXED)
        return (size_t)snprintf(name, NAME_ROOM, "%s%s%s%zu", first, more_words > 0 ? second : "",
                                more_words > 1 ? third : "", number);
    return (size_t)snprintf(name, NAME_ROOM, "/opt/site/communication/%splugins/%zu/%s/lib/%.*s.so",
                            first, number, second, 12 + (int)(bits / 4096 % 40),
                            "libtransport-provider-with-a-long-and-descriptive-name");
}

/* `count` names out of the numbers from `first` up to `first + range`, one after another. */
static struct key *spell_all(enum shape shape, size_t count, size_t first, size_t range,
                             bool shuffled)
{
    struct key *keys = calloc(count, sizeof *keys);
    char *text = malloc(count * NAME_ROOM);
    BENCH_CHECK(keys && text);
    for (size_t i = 0; i < count; i++) {
        size_t number = first + (shuffled ? scramble(~i) % range : i);
        keys[i] = (struct key){text, spell(text, shape, number)};
        text += keys[i].length + 1;
    }
    return keys;
}

/* Spelling the queries takes longer than a quick measurement, so the tables share them. */
static struct lookups queries_for(enum shape shape, size_t names)
{
    static struct {
        enum shape shape;
        size_t names;
        struct lookups lookups;
    } made[16];
    size_t i = 0;
    while (made[i].names && (made[i].shape != shape || made[i].names != names))
        BENCH_CHECK(++i < sizeof made / sizeof *made);
    if (!made[i].names) {
        made[i].shape = shape;
        made[i].names = names;
        made[i].lookups.present = spell_all(shape, QUERY_COUNT, 0, names, true);
        made[i].lookups.absent = spell_all(shape, QUERY_COUNT, names, names, true);
    }
    return made[i].lookups;
}

struct lookups *lookups_new(enum shape shape, int64_t count, table_make *make, table_find *find)
{
    size_t names = (size_t)count;
    struct lookups *lookups = malloc(sizeof *lookups);
    BENCH_CHECK(lookups);
    *lookups = queries_for(shape, names);
    lookups->table = make(spell_all(shape, names, 0, names, false), names);
    for (size_t i = 0; i < QUERY_COUNT; i += 64)
        BENCH_CHECK(find(lookups->table, 0, lookups->present[i]) &&
                    !find(lookups->table, 0, lookups->absent[i]));
    return lookups;
}

void fetch_queries(struct bench_run *run)
{
    const struct lookups *lookups = run->fixture;
    for (size_t i = 0; i < LATENCY_BATCH; i++) {
        struct key key = lookups->present[(run->cursor + i) % QUERY_COUNT];
        BENCH_KEEP(key.text[0] + key.text[key.length]);
    }
}

void evict_caches(void)
{
    static char *memory;
    static size_t size = 64 << 20;
    if (!memory) {
        long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
        size = cache > (long)size ? (size_t)cache : size;
        BENCH_CHECK(memory = malloc(size));
        memset(memory, 1, size);
    }
    for (size_t i = 0; i < size; i += 64)
        BENCH_KEEP(memory[i]);
}
