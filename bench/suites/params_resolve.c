/*
 * Attaching a new set whose file sets every parameter, and reading them all. The set is filled in
 * as the macros would fill it: 20,000 real declarations are slow to compile.
 */
#include "bench/bench.h"

#include <plugreg/plugreg.h>

#include <stdlib.h>
#include <sys/mman.h>

#define NAME_SIZE 32

struct fixture {
    struct plugreg_params set;
    struct plugreg_param *params, **entries;
    char (*names)[NAME_SIZE];
    char path[NAME_SIZE];
};

static void *write_file(int64_t size)
{
    size_t count = (size_t)size;
    struct fixture *fixture = calloc(1, sizeof *fixture);
    int descriptor = memfd_create("settings", MFD_CLOEXEC);
    BENCH_CHECK(fixture && descriptor >= 0);
    fixture->params =
        aligned_alloc(_Alignof(struct plugreg_param), count * sizeof *fixture->params);
    fixture->entries = calloc(count, sizeof *fixture->entries);
    fixture->names = calloc(count, NAME_SIZE);
    BENCH_CHECK(fixture->params && fixture->entries && fixture->names);
    snprintf(fixture->path, NAME_SIZE, "/proc/self/fd/%d", descriptor);
    for (size_t i = 0; i < count; i++) {
        snprintf(fixture->names[i], NAME_SIZE, "KNOB_%zu", i);
        dprintf(descriptor, "export MANY_%s=\"%zu\" # why\n", fixture->names[i], i);
        fixture->entries[i] = &fixture->params[i];
    }
    return fixture;
}

static void load(struct fixture *fixture, int64_t count)
{
    static const struct plugreg_param_option of_set[] = PLUGREG_OPTIONS_("MANY_");
    static const struct plugreg_param_option of_param[] = PLUGREG_OPTIONS_("A knob.");
    fixture->set = (struct plugreg_params){.name_ = "many",
                                           .options_ = of_set,
                                           .first_ = fixture->entries,
                                           .end_ = fixture->entries + count};
    for (int64_t i = 0; i < count; i++)
        fixture->params[i] = (struct plugreg_param){.word_ = PLUGREG_UNREAD_,
                                                    .type_ = PLUGREG_TYPE_INT,
                                                    .set_ = &fixture->set,
                                                    .name_ = fixture->names[i],
                                                    .options_ = of_param};
    plugreg_params_loaded_(&fixture->set);
}

BENCH("param_resolve/attach_and_read", .sizes = {200, 20000}, .setup = write_file)
{
    struct fixture *fixture = run->fixture;
    struct plugreg_sources sources = {.size = sizeof sources, .system_file = fixture->path};
    BENCH_REPEAT (run) {
        struct plugreg *registry;
        bench_pause(run);
        load(fixture, run->size);
        BENCH_OK(plugreg_create(NULL, &registry, BENCH_WHY));
        bench_resume(run);
        BENCH_OK(plugreg_params_set_sources(&fixture->set, &sources, BENCH_WHY));
        BENCH_OK(plugreg_params_attach(registry, &fixture->set, BENCH_WHY));
        for (int64_t i = 0; i < run->size; i++)
            BENCH_CHECK(plugreg_param_word_(&fixture->params[i], false) == (uint64_t)i);
        bench_pause(run);
        plugreg_params_unloading_(&fixture->set);
        plugreg_destroy(registry);
        bench_resume(run);
    }
}

/* A hundred times the work, with room for no longer fitting in the cache. */
BENCH_AT_MOST("param_resolve/attach_and_read size:20000", "param_resolve/attach_and_read size:200",
              200);
