/* The NCCL adapter: a call, a communicator's acquire and release, and the first load. */
#include "bench/bench.h"

#include <plugreg/nccl.h>

#include <dlfcn.h>
#include <stdlib.h>

#define PLUGIN BENCH_PLUGIN("nccl_net")
/* Another file, which nothing keeps mapped. Its folder is in this suite's RUNPATH. */
#define FRESH_PLUGIN BENCH_PLUGIN("nccl-net-fresh")

struct net {
    const char *name;
    int (*next)(int);
};

struct host {
    struct plugreg *registry;
    struct plugreg_nccl *nccl;
    struct plugreg_nccl_hold hold;
};

static void host_start(struct host *host, const char *plugin)
{
    BENCH_CHECK(!setenv("NCCL_NET_PLUGIN", plugin, 1));
    BENCH_OK(plugreg_create(NULL, &host->registry, BENCH_WHY));
}

static void host_load(struct host *host)
{
    BENCH_OK(plugreg_nccl_create(host->registry, NULL, &host->nccl, BENCH_WHY));
    BENCH_OK(plugreg_nccl_acquire(host->nccl, "net", NULL, NULL, &host->hold, BENCH_WHY));
}

static void *loaded(int64_t size)
{
    (void)size;
    static struct host host;
    host_start(&host, PLUGIN);
    host_load(&host);
    return &host;
}

BENCH("nccl_call/hold", .flags = BENCH_READ, .setup = loaded)
{
    const struct plugreg_nccl_hold *hold = &((struct host *)run->fixture)->hold;
    BENCH_REPEAT (run)
        BENCH_KEEP(((const struct net *)hold->table)->next(1));
}

BENCH("nccl_call/slot", .flags = BENCH_READ, .setup = loaded)
{
    const struct plugreg_slot *slot = ((struct host *)run->fixture)->hold.plugin->slot;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        BENCH_KEEP(((const struct net *)plugreg_slot_table(slot, guard))->next(1));
        plugreg_read_end(guard);
    }
}
BENCH_AT_MOST("nccl_call/hold", "nccl_call/slot", 1.05);

BENCH("nccl_acquire/loaded", .setup = loaded)
{
    struct host *host = run->fixture;
    struct plugreg_nccl_hold hold;
    BENCH_REPEAT (run) {
        BENCH_OK(plugreg_nccl_acquire(host->nccl, "net", NULL, NULL, &hold, BENCH_WHY));
        BENCH_OK(plugreg_nccl_release(&hold, BENCH_WHY));
    }
}

static void host_stop(struct host *host)
{
    BENCH_OK(plugreg_nccl_release(&host->hold, BENCH_WHY));
    plugreg_nccl_destroy(host->nccl);
    plugreg_destroy(host->registry);
}

/* From making the adapter to holding the table. The registry is the host's, and exists already. */
static void load_with_adapter(struct bench_run *run, const char *value)
{
    BENCH_REPEAT (run) {
        struct host host;
        bench_pause(run);
        host_start(&host, value);
        bench_resume(run);
        host_load(&host);
        bench_pause(run);
        host_stop(&host);
        bench_resume(run);
    }
}

/* The calls that any loader needs for this plugin, which has no CollNet table. */
static void load_bare(struct bench_run *run, const char *value, const char *prefixed)
{
    static const char *const collnet[] = {
        "ncclCollNetPlugin_v12", "ncclCollNetPlugin_v11", "ncclCollNetPlugin_v10",
        "ncclCollNetPlugin_v9",  "ncclCollNetPlugin_v8",  "ncclCollNetPlugin_v7",
        "ncclCollNetPlugin_v6",
    };
    BENCH_REPEAT (run) {
        void *library = dlopen(value, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            library = dlopen(prefixed, RTLD_NOW | RTLD_LOCAL);
        BENCH_CHECK(library && dlsym(library, "ncclNetPlugin_v12"));
        for (size_t i = 0; i < sizeof collnet / sizeof *collnet; i++)
            BENCH_KEEP(dlsym(library, collnet[i]));
        bench_pause(run);
        dlclose(library);
        /* Both sides start as cold as a release, which sleeps for a grace period, leaves them. */
        struct host host;
        host_start(&host, value);
        host_load(&host);
        host_stop(&host);
        bench_resume(run);
    }
}

BENCH("nccl_first_load/path")
{
    load_with_adapter(run, FRESH_PLUGIN);
}

BENCH("nccl_first_load/path_dlopen")
{
    load_bare(run, FRESH_PLUGIN, "");
}
BENCH_AT_MOST("nccl_first_load/path", "nccl_first_load/path_dlopen", 1.5);

BENCH("nccl_first_load/short_name")
{
    load_with_adapter(run, "fresh");
}

BENCH("nccl_first_load/short_name_dlopen")
{
    load_bare(run, "fresh", "libnccl-net-fresh.so");
}
BENCH_AT_MOST("nccl_first_load/short_name", "nccl_first_load/short_name_dlopen", 1.5);
