/* The interface and the plugin that the slot suites share. */
#ifndef BENCH_SUITES_CODEC_H
#define BENCH_SUITES_CODEC_H

#include "bench/bench.h"

#include <plugreg/plugreg.h>

PLUGREG_BEGIN_DECLS

#define CODEC_FILE BENCH_PLUGIN("codec")
#define CODEC_SYMBOL "codec_encode"

typedef int codec_function(int value);
struct codec {
    codec_function *encode;
};

/* An empty slot for the interface; the built-in table is called "builtin". */
struct plugreg_slot *codec_slot(struct plugreg *registry, const char *name, bool live);
struct plugreg *codec_registry(void);

/* The plugin's function by plain dlopen and dlsym. *handle, unless NULL, gets the library. */
codec_function *codec_open(const char *path, void **handle);
codec_function *codec_function_at(void *address);

/* A setup whose fixture is a live slot that serves the plugin, and a writer for it. */
void *codec_serving(int64_t size);
void codec_swap(void *slot);
/* One whose fixture is a registry with such a slot, named CODEC_SYMBOL. */
void *codec_named(int64_t size);

PLUGREG_INLINE int codec_guarded_call(const struct plugreg_slot *slot)
{
    struct plugreg_guard guard = plugreg_read_begin();
    int result = ((const struct codec *)plugreg_slot_table(slot, guard))->encode(1);
    plugreg_read_end(guard);
    return result;
}

PLUGREG_INLINE int codec_pinned_call(const struct plugreg_slot *slot)
{
    struct plugreg_plugin *plugin = plugreg_slot_pin(slot);
    int result = ((const struct codec *)plugreg_plugin_table(plugin))->encode(1);
    plugreg_plugin_unpin(plugin);
    return result;
}

PLUGREG_END_DECLS

#endif
