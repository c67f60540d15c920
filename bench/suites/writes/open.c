/* Loading a file in place and closing it again. */
#include "bench/suites/codec.h"

#include <dlfcn.h>

#include <gmodule.h>

BENCH("open/library")
{
    BENCH_REPEAT (run) {
        struct plugreg_library *library;
        BENCH_OK(plugreg_library_open(CODEC_FILE, 0, &library, BENCH_WHY));
        BENCH_CHECK(plugreg_library_symbol(library, CODEC_SYMBOL));
        plugreg_library_close(library);
    }
}

static void *fixed_slot(int64_t size)
{
    (void)size;
    return codec_slot(codec_registry(), "codec", false);
}

/* The close waits for a grace period. */
BENCH("open/fixed_slot", .setup = fixed_slot)
{
    BENCH_REPEAT (run) {
        BENCH_OK(plugreg_slot_load(run->fixture, CODEC_FILE, BENCH_WHY));
        BENCH_OK(plugreg_slot_close(run->fixture, 60000, BENCH_WHY));
    }
}

BENCH("open/dlopen")
{
    BENCH_REPEAT (run) {
        void *library;
        BENCH_KEEP(codec_open(CODEC_FILE, &library));
        dlclose(library);
    }
}
BENCH_AT_MOST("open/library", "open/dlopen", 1.5);
BENCH_BESIDE("open/fixed_slot", "open/dlopen");

BENCH("open/gmodule")
{
    BENCH_REPEAT (run) {
        GModule *module = g_module_open(CODEC_FILE, G_MODULE_BIND_LOCAL);
        void *address;
        BENCH_CHECK(module && g_module_symbol(module, CODEC_SYMBOL, &address));
        g_module_close(module);
    }
}
BENCH_BESIDE("open/library", "open/gmodule");
