/* Reading parameters, beside the getters that transports write and Abseil's flags. */
#include "bench/suites/params.h"

#include <plugreg/plugreg.h>

#include <stdlib.h>

PLUGREG_PARAMS(ofi, "OFI_NCCL_");
#define DECLARE(name) PLUGREG_PARAM_INT(ofi, name, #name, 4, "");
PARAM_NAMES(DECLARE)
PLUGREG_PARAM_INT(ofi, live, "LIVE", 4, "", PLUGREG_LIVE);
PLUGREG_PARAM_LIVE_STRING(ofi, topo_file, "TOPO_FILE", PARAM_STRING, "");

PLUGREG_PARAMS(net, "NET_");
PLUGREG_PARAM_INT(net, depth, "DEPTH", 4, "", PLUGREG_LIVE);
PLUGREG_PARAMS(tcp, "NET_TCP_");
PLUGREG_PARAM_INT(tcp, rails, "RAILS", 4, "");

struct fixture {
    struct plugreg *registry;
    struct plugreg_scope *scope;
};

static void *attach(int64_t size)
{
    (void)size;
    static struct fixture fixture;
    struct plugreg_assignment override = {"OFI_NCCL_MR_KEY_SIZE", "8"};
    BENCH_OK(plugreg_create(NULL, &fixture.registry, BENCH_WHY));
    BENCH_OK(plugreg_params_attach(fixture.registry, &ofi_params, BENCH_WHY));
    BENCH_OK(plugreg_scope_create(&ofi_params, &override, 1, &fixture.scope, BENCH_WHY));
    return &fixture;
}

static void update(void *fixture)
{
    static unsigned count;
    BENCH_OK(plugreg_param_update(((struct fixture *)fixture)->registry, "OFI_NCCL_LIVE",
                                  count++ % 2 ? "4" : "8", BENCH_WHY));
}

BENCH("param/fixed", .flags = BENCH_READ | BENCH_SWEEP | BENCH_EVERYWHERE, .setup = attach)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(ofi_MR_KEY_SIZE());
}

BENCH("param/live", .flags = BENCH_READ | BENCH_SWEEP, .setup = attach, .background = update)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(ofi_live());
}

BENCH("param/scope", .flags = BENCH_READ | BENCH_SWEEP, .setup = attach)
{
    const struct plugreg_scope *scope = ((struct fixture *)run->fixture)->scope;
    BENCH_REPEAT (run)
        BENCH_KEEP(ofi_MR_KEY_SIZE_in(scope));
}

BENCH("param/scope_other", .flags = BENCH_READ, .setup = attach)
{
    const struct plugreg_scope *scope = ((struct fixture *)run->fixture)->scope;
    BENCH_REPEAT (run)
        BENCH_KEEP(ofi_live_in(scope));
}

static void *attach_with_a_plugin(int64_t size)
{
    (void)size;
    static struct fixture fixture;
    struct plugreg_assignment override = {"NET_TCP_RAILS", "2"};
    BENCH_OK(plugreg_create(NULL, &fixture.registry, BENCH_WHY));
    BENCH_OK(plugreg_params_attach(fixture.registry, &net_params, BENCH_WHY));
    BENCH_OK(plugreg_params_attach(fixture.registry, &tcp_params, BENCH_WHY));
    BENCH_OK(plugreg_scope_create(&net_params, &override, 1, &fixture.scope, BENCH_WHY));
    return &fixture;
}

/* The host's own parameter, through a scope that overrides a plugin's. */
BENCH("param/scope_for_two_sets", .flags = BENCH_READ, .setup = attach_with_a_plugin)
{
    const struct plugreg_scope *scope = ((struct fixture *)run->fixture)->scope;
    BENCH_REPEAT (run)
        BENCH_KEEP(net_depth_in(scope));
}

BENCH("param/view", .flags = BENCH_READ, .setup = attach)
{
    struct plugreg_guard guard = plugreg_read_begin();
    const struct plugreg_scope *view = plugreg_params_view(&ofi_params, guard);
    BENCH_REPEAT (run)
        BENCH_KEEP(ofi_live_in(view));
    plugreg_read_end(guard);
}

BENCH("param_scope/create_and_destroy", .setup = attach)
{
    struct plugreg_assignment overrides[] = {{"OFI_NCCL_MR_KEY_SIZE", "8"}, {"OFI_NCCL_LIVE", "2"}};
    BENCH_REPEAT (run) {
        struct plugreg_scope *scope;
        BENCH_OK(plugreg_scope_create(&ofi_params, overrides, 2, &scope, BENCH_WHY));
        plugreg_scope_destroy(scope);
    }
}

BENCH("param/call_and_flag", .flags = BENCH_READ | BENCH_SWEEP | BENCH_EVERYWHERE)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(getter_behind_flag());
}

BENCH("param/mutex", .flags = BENCH_READ | BENCH_SWEEP)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(getter_behind_mutex());
}

/* At its best: the text is not parsed. The cost grows with the environment. */
BENCH("param/getenv", .flags = BENCH_READ)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(getenv("OFI_NCCL_PEER"));
}
BENCH_BESIDE("param/fixed", "param/getenv");

/* The next two pay for a section of their own each time. */
BENCH("param_string/live", .flags = BENCH_READ | BENCH_SWEEP, .setup = attach)
{
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        BENCH_KEEP(ofi_topo_file(guard)[0]);
        plugreg_read_end(guard);
    }
}

BENCH("param_lookup/find", .flags = BENCH_READ | BENCH_SWEEP, .setup = attach)
{
    const struct plugreg *registry = ((struct fixture *)run->fixture)->registry;
    size_t cursor = run->cursor;
    BENCH_REPEAT (run) {
        const struct param_name *name = &param_names[cursor++ % PARAM_NAME_COUNT];
        struct plugreg_guard guard = plugreg_read_begin();
        BENCH_KEEP(plugreg_param_find_n(registry, name->text, name->length)->value.integer);
        plugreg_read_end(guard);
    }
}

BENCH("param_update/one", .flags = BENCH_LATENCY, .setup = attach)
{
    BENCH_REPEAT (run)
        update(run->fixture);
}

BENCH_FASTER("param/fixed", "param/call_and_flag", 3);
BENCH_FASTER("param/live", "param/call_and_flag", 3);
BENCH_FASTER("param/fixed", "param/mutex", 10);
BENCH_FASTER("param/live", "param/mutex", 10);
BENCH_AT_MOST("param/fixed", "param/abseil", 1);
BENCH_AT_MOST("param/live", "param/abseil", 1);
BENCH_AT_MOST("param/scope", "param/fixed", 2);
BENCH_AT_MOST("param/scope_other", "param/fixed", 2);
BENCH_AT_MOST("param/scope_for_two_sets", "param/fixed", 2);
BENCH_BESIDE("param/view", "param/fixed");
BENCH_FASTER("param_string/live", "param_string/abseil", 10);
BENCH_FASTER("param_lookup/find", "param_lookup/abseil", 3);
BENCH_AT_MOST("param/live threads:all", "param/live threads:1", 1.25);
BENCH_AT_MOST("param_string/live threads:all", "param_string/live threads:1", 1.25);
BENCH_AT_MOST("param_lookup/find threads:all", "param_lookup/find threads:1", 1.25);
