/* Concurrency Kit's set, for one writer and many readers. An epoch keeps a replaced map alive. */
#include "bench/suites/epoch.h"
#include "bench/suites/lookup/entry.h"

#include <ck_hs.h>

static struct epoch *epoch;
static const struct key passing = {PASSING_NAME, sizeof PASSING_NAME - 1};

static void free_map(void *map, size_t size, bool readers_may_have_it)
{
    (void)size;
    if (readers_may_have_it)
        ck_epoch_synchronize(&epoch->writer);
    free(map);
}

static unsigned long hash(const void *key, unsigned long seed)
{
    (void)seed;
    return key_hash(*(const struct key *)key);
}

static bool equal(const void *a, const void *b)
{
    return key_equal(a, b);
}

static void *make_set(const struct key *names, size_t count)
{
    static struct ck_malloc allocator = {.malloc = malloc, .free = free_map};
    if (!epoch)
        epoch = epoch_new();
    ck_hs_t *set = malloc(sizeof *set);
    BENCH_CHECK(set && ck_hs_init(set, CK_HS_MODE_SPMC | CK_HS_MODE_OBJECT, hash, equal, &allocator,
                                  2 * count + 8, 0));
    for (size_t i = 0; i < count; i++)
        BENCH_CHECK(ck_hs_put(set, key_hash(names[i]), entry_new(sizeof *names, names[i])));
    return set;
}

PLUGREG_INLINE const void *find_in_set(void *set, int thread, struct key key)
{
    ck_epoch_record_t *record = &epoch->readers[thread];
    unsigned long hashed = key_hash(key);
    ck_epoch_begin(record, NULL);
    const void *found = ck_hs_get(set, hashed, &key);
    ck_epoch_end(record, NULL);
    return found;
}

static void add_and_remove(void *lookups)
{
    ck_hs_t *set = ((struct lookups *)lookups)->table;
    BENCH_CHECK(ck_hs_put(set, key_hash(passing), &passing));
    ck_hs_remove(set, key_hash(passing), &passing);
}

LOOKUP_CASES("ck_hs", make_set, find_in_set, add_and_remove, BENCH_EVERYWHERE);
LOOKUP_TARGETS("ck_hs");
