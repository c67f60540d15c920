/* What hooks and a variable add to a swap. Built-ins keep the loader's time out of it. */
#include "bench/suites/codec.h"

static void published(void *user, struct plugreg_plugin *plugin)
{
    BENCH_KEEP(user);
    BENCH_KEEP(plugin);
}

static void retired(void *user, struct plugreg_plugin *plugin, struct plugreg_plugin *successor)
{
    published(user, plugin);
    BENCH_KEEP(successor);
}

struct host {
    struct plugreg *registry;
    struct plugreg_slot *plain, *hooked;
};

static void *make_host(int64_t size)
{
    (void)size;
    static const struct codec tables[2];
    static const struct plugreg_builtin builtins[] = {{"a", &tables[0]}, {"b", &tables[1]}, {0}};
    static const struct plugreg_version versions[] = {{"codec_v1", 1}, {0}};
    static struct host host;
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "plain",
                                     .versions = versions,
                                     .table_size = sizeof *tables,
                                     .variable = "BENCH_UPGRADE",
                                     .builtins = builtins,
                                     .live = true};
    host.registry = codec_registry();
    BENCH_OK(plugreg_slot_create(host.registry, &spec, &host.plain, BENCH_WHY));
    BENCH_OK(plugreg_slot_ensure(host.plain, BENCH_WHY));
    spec.name = "hooked";
    spec.variable = NULL;
    spec.published = published;
    spec.retired = retired;
    BENCH_OK(plugreg_slot_create(host.registry, &spec, &host.hooked, BENCH_WHY));
    return &host;
}

static const char *next_name(void)
{
    static unsigned count;
    return count++ % 2 ? "a" : "b";
}

BENCH("upgrade/plain", .setup = make_host)
{
    const struct host *host = run->fixture;
    BENCH_REPEAT (run)
        BENCH_OK(plugreg_slot_load(host->plain, next_name(), BENCH_WHY));
}

BENCH("upgrade/with_hooks", .setup = make_host)
{
    const struct host *host = run->fixture;
    BENCH_REPEAT (run)
        BENCH_OK(plugreg_slot_load(host->hooked, next_name(), BENCH_WHY));
}
BENCH_BESIDE("upgrade/with_hooks", "upgrade/plain");

BENCH("upgrade/by_variable", .setup = make_host)
{
    const struct host *host = run->fixture;
    BENCH_REPEAT (run)
        BENCH_OK(plugreg_param_update(host->registry, "BENCH_UPGRADE", next_name(), BENCH_WHY));
}
BENCH_BESIDE("upgrade/by_variable", "upgrade/plain");
