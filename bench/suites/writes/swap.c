/* Replacing a plugin, beside the least that a safe replacement must do. */
#include "bench/suites/codec.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define DRAIN_MS 60000

static struct plugreg *registry;

static void *live_slot(int64_t size)
{
    (void)size;
    static struct plugreg_slot *slot;
    if (!slot)
        slot = codec_slot(registry = codec_registry(), "codec", true);
    codec_swap(slot);
    /* The same file is loaded over and over, so make sure that each load maps a new image. */
    struct plugreg_plugin *first = plugreg_slot_pin(slot);
    codec_swap(slot);
    struct plugreg_plugin *second = plugreg_slot_pin(slot);
    bool shared = plugreg_plugin_library(first) == plugreg_plugin_library(second);
    plugreg_plugin_unpin(first);
    plugreg_plugin_unpin(second);
    return shared ? bench_skip("a second load of the file reused the first image") : slot;
}

static void drain(void)
{
    BENCH_OK(plugreg_drain(registry, DRAIN_MS, BENCH_WHY));
}

static void read_busily(void *slot)
{
    for (int i = 0; i < 1000; i++)
        BENCH_KEEP(codec_guarded_call(slot));
}

/* What the writer waits for. The closing follows on another thread. */
BENCH("swap/load", .flags = BENCH_LATENCY, .setup = live_slot, .background = read_busily,
      .background_threads = 48)
{
    BENCH_REPEAT (run)
        codec_swap(run->fixture);
}
BENCH_UNDER("swap/load background:48 p50", 3e5);

/* Each build is new to the folder of copies, as in a real upgrade. */
static void install_new_build(const char *path)
{
    static int64_t build;
    int64_t mark[] = {getpid(), ++build};
    unlink(path);
    int from = open(CODEC_FILE, O_RDONLY | O_CLOEXEC);
    int to = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR);
    BENCH_CHECK(from >= 0 && to >= 0 && sendfile(to, from, NULL, INT_MAX) > 0 &&
                write(to, mark, sizeof mark) > 0 && !close(from) && !close(to));
}

BENCH("swap/new_build", .flags = BENCH_LATENCY, .setup = live_slot, .background = read_busily,
      .background_threads = 48)
{
    BENCH_REPEAT (run) {
        bench_pause(run);
        install_new_build(CODEC_FILE ".next");
        bench_resume(run);
        BENCH_OK(plugreg_slot_load(run->fixture, CODEC_FILE ".next", BENCH_WHY));
    }
}
BENCH_UNDER("swap/new_build background:48 p50", 3e5);

/* An iteration is `size` swaps and then a drain, which waits for what they left to be closed. */
static void time_swaps(struct bench_run *run, void (*swap)(void *slot))
{
    bench_pause(run);
    drain();
    bench_resume(run);
    double before = bench_process_cpu_ns();
    BENCH_REPEAT (run) {
        for (int64_t i = 0; i < run->size; i++)
            swap(run->fixture);
        drain();
    }
    bench_counter(run, "cpu_ns", (bench_process_cpu_ns() - before) / (double)run->iterations);
}

BENCH("swap/load_and_close", .sizes = {50, 1}, .setup = live_slot)
{
    time_swaps(run, codec_swap);
}

static void copy_open_and_close(void *unused)
{
    (void)unused;
    int file = open(CODEC_FILE, O_RDONLY | O_CLOEXEC), copy = memfd_create("copy", MFD_CLOEXEC);
    BENCH_CHECK(file >= 0 && copy >= 0 && sendfile(copy, file, NULL, INT_MAX) > 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *library;
    BENCH_KEEP(codec_open(path, &library));
    dlclose(library);
    close(copy);
    close(file);
}

BENCH("swap/bare_copy_and_dlopen", .sizes = {50, 1}, .setup = live_slot)
{
    time_swaps(run, copy_open_and_close);
}
BENCH_BESIDE("swap/load_and_close size:50", "swap/bare_copy_and_dlopen");
BENCH_BESIDE("swap/load_and_close size:50 cpu_ns", "swap/bare_copy_and_dlopen cpu_ns");
BENCH_BESIDE("swap/load_and_close size:1", "swap/bare_copy_and_dlopen");

/* The step that all ranks take together. */
BENCH("swap/commit", .flags = BENCH_LATENCY, .setup = live_slot)
{
    BENCH_REPEAT (run) {
        struct plugreg_plugin *plugin;
        bench_pause(run);
        BENCH_OK(plugreg_slot_prepare(run->fixture, CODEC_FILE, &plugin, BENCH_WHY));
        bench_resume(run);
        BENCH_OK(plugreg_slot_commit(run->fixture, plugin, BENCH_WHY));
    }
}

BENCH("swap/builtin", .flags = BENCH_LATENCY, .setup = live_slot)
{
    BENCH_REPEAT (run)
        BENCH_OK(plugreg_slot_load(run->fixture, "builtin", BENCH_WHY));
}
