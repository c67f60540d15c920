/* The exported forms of the inline calls, as Rust, Julia or ctypes reach them. */
#include "bench/suites/calls/peer.h"

struct plugreg_guard read_begin(void) __asm__("plugreg_read_begin");
void read_end(struct plugreg_guard guard) __asm__("plugreg_read_end");
const void *slot_table(const struct plugreg_slot *slot,
                       struct plugreg_guard guard) __asm__("plugreg_slot_table");
struct plugreg_plugin *slot_pin(const struct plugreg_slot *slot) __asm__("plugreg_slot_pin");
const void *plugin_table(const struct plugreg_plugin *plugin) __asm__("plugreg_plugin_table");
void plugin_unpin(struct plugreg_plugin *plugin) __asm__("plugreg_plugin_unpin");

BENCH("call/guarded_exported", .flags = BENCH_READ, .setup = codec_serving)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = read_begin();
        BENCH_KEEP(((const struct codec *)slot_table(slot, guard))->encode(1));
        read_end(guard);
    }
}
BENCH_BESIDE("call/guarded_exported", "call/raw");

BENCH("call/pinned_exported", .flags = BENCH_READ, .setup = codec_serving)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_plugin *plugin = slot_pin(slot);
        BENCH_KEEP(((const struct codec *)plugin_table(plugin))->encode(1));
        plugin_unpin(plugin);
    }
}
BENCH_BESIDE("call/pinned_exported", "call/raw");
