#include "bench/suites/codec.h"

#include <dlfcn.h>

static int encode(int value)
{
    return value + 1;
}

struct plugreg *codec_registry(void)
{
    struct plugreg *registry;
    BENCH_OK(plugreg_create(NULL, &registry, BENCH_WHY));
    return registry;
}

struct plugreg_slot *codec_slot(struct plugreg *registry, const char *name, bool live)
{
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct codec, encode, CODEC_SYMBOL), PLUGREG_SYMBOLS_END};
    static const struct codec builtin = {encode};
    static const struct plugreg_builtin builtins[] = {{"builtin", &builtin}, {NULL, NULL}};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = name,
                                     .table_size = sizeof builtin,
                                     .symbols = symbols,
                                     .builtins = builtins,
                                     .live = live};
    struct plugreg_slot *slot;
    BENCH_OK(plugreg_slot_create(registry, &spec, &slot, BENCH_WHY));
    return slot;
}

codec_function *codec_function_at(void *address)
{
    codec_function *function;
    BENCH_CHECK(address);
    memcpy(&function, &address, sizeof function);
    return function;
}

codec_function *codec_open(const char *path, void **handle)
{
    void *library = dlopen(path, RTLD_NOW);
    BENCH_CHECK(library);
    if (handle)
        *handle = library;
    return codec_function_at(dlsym(library, CODEC_SYMBOL));
}

void codec_swap(void *slot)
{
    /* On a crowded machine, readers can hold up a grace period for longer than a writer waits. */
    enum plugreg_status status = plugreg_slot_load(slot, CODEC_FILE, BENCH_WHY);
    BENCH_CHECK(status == PLUGREG_OK || status == PLUGREG_BACKLOG_FULL);
}

void *codec_serving(int64_t size)
{
    (void)size;
    struct plugreg_slot *slot = codec_slot(codec_registry(), "codec", true);
    codec_swap(slot);
    return slot;
}

void *codec_named(int64_t size)
{
    (void)size;
    struct plugreg *registry = codec_registry();
    codec_swap(codec_slot(registry, CODEC_SYMBOL, true));
    return registry;
}
