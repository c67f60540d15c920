/* Finding the function by name at every call, as hosts with no table of their own do. */
#include "bench/suites/codec.h"

#include <dlfcn.h>

#include <gmodule.h>

BENCH("by_name/plugreg", .flags = BENCH_READ | BENCH_SWEEP, .setup = codec_named)
{
    const struct plugreg *registry = run->fixture;
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_guarded_call(plugreg_slot_find(registry, CODEC_SYMBOL)));
}

static void *dlopen_setup(int64_t size)
{
    (void)size;
    void *library;
    codec_open(CODEC_FILE, &library);
    return library;
}

BENCH("by_name/dlsym", .flags = BENCH_READ | BENCH_SWEEP, .setup = dlopen_setup)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(codec_function_at(dlsym(run->fixture, CODEC_SYMBOL))(1));
}
BENCH_BESIDE("by_name/plugreg", "by_name/dlsym");

static void *gmodule_setup(int64_t size)
{
    (void)size;
    GModule *module = g_module_open(CODEC_FILE, G_MODULE_BIND_LOCAL);
    BENCH_CHECK(module);
    return module;
}

BENCH("by_name/gmodule", .flags = BENCH_READ | BENCH_SWEEP, .setup = gmodule_setup)
{
    BENCH_REPEAT (run) {
        void *address;
        g_module_symbol(run->fixture, CODEC_SYMBOL, &address);
        BENCH_KEEP(codec_function_at(address)(1));
    }
}
BENCH_BESIDE("by_name/plugreg", "by_name/gmodule");
