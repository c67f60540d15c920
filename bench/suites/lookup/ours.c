/* Finding a slot by its name. */
#include "bench/suites/codec.h"
#include "bench/suites/lookup/lookup.h"

static void *make_registry(const struct key *names, size_t count)
{
    struct plugreg *registry = codec_registry();
    for (size_t i = 0; i < count; i++)
        codec_slot(registry, names[i].text, false);
    return registry;
}

PLUGREG_INLINE const void *find_slot(void *registry, int thread, struct key key)
{
    (void)thread;
    return plugreg_slot_find_n((struct plugreg *)registry, key.text, key.length);
}

static void add_and_remove(void *lookups)
{
    struct plugreg *registry = (struct plugreg *)((struct lookups *)lookups)->table;
    plugreg_slot_remove(codec_slot(registry, PASSING_NAME, false));
}

LOOKUP_CASES("plugreg", make_registry, find_slot, add_and_remove, BENCH_EVERYWHERE);
BENCH_AT_MOST("hit/plugreg background:1 p99", "hit/plugreg p99", 1.2, .stretch = true);
BENCH_AT_MOST("hit/plugreg threads:all size:1000", "hit/plugreg threads:1", 1.1, .stretch = true);

/* Every table above is told the name's length. This is what finding it out adds. */
PLUGREG_INLINE const void *find_c_string(void *registry, int thread, struct key key)
{
    (void)thread;
    return plugreg_slot_find((struct plugreg *)registry, key.text);
}

BENCH("c_string/plugreg", .flags = BENCH_READ, .sizes = {1000}, .setup = make_registry_mixed)
{
    LOOKUP_LOOP(run, find_c_string, present, run->iterations);
}
BENCH_BESIDE("c_string/plugreg", "hit/plugreg");
