/* Walking a vendor list, read section included, beside walking a plain array of the same data. */
#include "bench/bench.h"

#include <plugreg/plugreg.h>

#include <stdlib.h>

struct provider {
    int (*probe)(int wanted);
    long capabilities;
};

struct providers {
    struct plugreg_vendors *list;
    size_t count;
    struct provider **array;
};

static int probe(int wanted)
{
    return wanted + 1;
}

static enum plugreg_status admit(void *user, struct plugreg_library *library,
                                 struct plugreg_admission *admission, char **why)
{
    (void)library;
    const struct providers *providers = user;
    for (size_t i = 0; i < providers->count; i++)
        BENCH_OK(plugreg_admission_yield(admission, NULL, providers->array[i], why));
    return PLUGREG_OK;
}

static void *make_providers(int64_t size)
{
    struct providers *providers = malloc(sizeof *providers);
    BENCH_CHECK(providers);
    providers->count = (size_t)size;
    providers->array = calloc(providers->count, sizeof *providers->array);
    BENCH_CHECK(providers->array);
    for (size_t i = 0; i < providers->count; i++) {
        providers->array[i] = malloc(sizeof(struct provider));
        BENCH_CHECK(providers->array[i]);
        *providers->array[i] = (struct provider){probe, (long)i};
    }
    struct plugreg *registry;
    struct plugreg_vendors_spec spec = {
        .size = sizeof spec, .name = "bench", .admit = admit, .user = providers};
    BENCH_OK(plugreg_create(NULL, &registry, BENCH_WHY));
    BENCH_OK(plugreg_vendors_create(registry, &spec, &providers->list, BENCH_WHY));
    BENCH_OK(plugreg_vendors_add(providers->list, PLUGREG_HOST_PROGRAM, BENCH_WHY));
    return providers;
}

static void rescan(void *fixture)
{
    BENCH_OK(plugreg_vendors_rescan(((struct providers *)fixture)->list, BENCH_WHY));
}

PLUGREG_INLINE void visit(void *const *data, size_t count, bool call)
{
    long sum = 0;
    for (size_t i = 0; i < count; i++) {
        const struct provider *provider = data[i];
        sum += call ? provider->probe(1) : provider->capabilities;
    }
    BENCH_KEEP(sum);
}

PLUGREG_INLINE void walk_list(struct bench_run *run, bool call)
{
    const struct providers *providers = run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct plugreg_vendor_view *view = plugreg_vendors_read(providers->list, guard);
        visit(view->data, view->count, call);
        plugreg_read_end(guard);
    }
}

PLUGREG_INLINE void walk_array(struct bench_run *run, bool call)
{
    const struct providers *providers = run->fixture;
    BENCH_REPEAT (run)
        visit((void *const *)providers->array, providers->count, call);
}

BENCH("vendors_call_each/list", .flags = BENCH_READ | BENCH_SWEEP, .sizes = {3, 300},
      .setup = make_providers, .background = rescan)
{
    walk_list(run, true);
}

BENCH("vendors_call_each/array", .flags = BENCH_READ | BENCH_SWEEP, .sizes = {3, 300},
      .setup = make_providers)
{
    walk_array(run, true);
}

BENCH("vendors_read_each/list", .flags = BENCH_READ, .sizes = {3, 300}, .setup = make_providers)
{
    walk_list(run, false);
}

/* As on a transport's hot path, which is in a section already. */
BENCH("vendors_read_each/list_in_section", .flags = BENCH_READ, .sizes = {3, 300},
      .setup = make_providers)
{
    const struct providers *providers = run->fixture;
    struct plugreg_guard guard = plugreg_read_begin();
    BENCH_REPEAT (run) {
        const struct plugreg_vendor_view *view = plugreg_vendors_read(providers->list, guard);
        visit(view->data, view->count, false);
    }
    plugreg_read_end(guard);
}

BENCH("vendors_read_each/array", .flags = BENCH_READ, .sizes = {3, 300}, .setup = make_providers)
{
    walk_array(run, false);
}

BENCH_AT_MOST("vendors_call_each/list", "vendors_call_each/array", 1.25);
BENCH_AT_MOST("vendors_read_each/list_in_section", "vendors_read_each/array", 1.25);
BENCH_AT_MOST("vendors_read_each/list", "vendors_read_each/array", 1.25);
