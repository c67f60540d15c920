// The one file that knows Google Benchmark: it turns each case into points, and registers them.
#include "bench/harness/measure.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <unistd.h>

namespace
{

constexpr int read_samples = 10000, write_samples = 200; // for each repetition's percentiles

std::vector<point> cases; // each at its first size

std::set<int> thread_counts(unsigned flags, bool extras)
{
    int cores = cores_count();
    if (!(flags & BENCH_READ))
        return {1};
    std::set<int> counts = {std::min(2, cores)};
    if (extras && flags & BENCH_SWEEP) {
        counts.insert({1, cores, 2 * cores});
        for (int count = 4; count<cores; count *= cores> 32 ? 4 : 2)
            counts.insert(count);
    }
    return counts;
}

void add_points(std::vector<point> &points, point at, bool extras)
{
    const bench_case &spec = *at.spec;
    std::vector<int> backgrounds = {0};
    if (extras && spec.background)
        backgrounds.push_back(std::max(1, spec.background_threads));
    for (int background : backgrounds) {
        for (int threads : thread_counts(spec.flags, extras))
            points.push_back({at.spec, at.copies, at.size, threads, background, false});
        if (extras && spec.flags & BENCH_LATENCY)
            points.push_back({at.spec, at.copies, at.size, 1, background, true});
    }
}

std::vector<point> all_points(bool other_build)
{
    std::vector<point> points;
    for (point at : cases) {
        if (other_build && !(at.spec->flags & BENCH_EVERYWHERE))
            continue;
        add_points(points, at, !other_build);
        for (int i = 1; !other_build && i < BENCH_SIZES_MAX && at.spec->sizes[i]; i++) {
            at.size = at.spec->sizes[i];
            add_points(points, at, false);
        }
    }
    return points;
}

void report_counter(void *state, const char *name, double value)
{
    static_cast<benchmark::State *>(state)->counters[name] = {value,
                                                              benchmark::Counter::kAvgThreads};
}

void show_progress(const char *name)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "  %.60s\033[K\r", name);
}

// The first thread to arrive prepares for all of them, and the last to leave cleans up.
void run_point(benchmark::State &state, const point &at)
{
    static std::mutex door;
    static int inside;
    static void *fixture;
    static const char *skipped;
    if (std::lock_guard<std::mutex> lock(door); !inside++) {
        show_progress(at.spec->name);
        fixture = fixture_get(&at, &skipped);
        if (!skipped)
            background_start(&at, fixture);
    }
    measurement taken = {.run = {.fixture = fixture, .thread = state.thread_index()},
                         .point = &at,
                         .report = report_counter,
                         .sink = &state};
    state.SetLabel(at.spec->name);
    if (skipped)
        state.SkipWithError(skipped);
    else
        measure_begin(&taken);
    while (state.KeepRunningBatch(state.max_iterations))
        measure(&taken, state.max_iterations);
    measure_end();
    report_counter(&state, "size", static_cast<double>(at.size));
    report_counter(&state, "background", at.background);
    if (std::lock_guard<std::mutex> lock(door); !--inside)
        background_stop();
}

void register_point(const point &at)
{
    std::string name = at.spec->name;
    if (at.size)
        name += "/size:" + std::to_string(at.size);
    if (at.background)
        name += "/background:" + std::to_string(at.background);
    if (at.latency)
        name += "/latency";
    auto *added = benchmark::RegisterBenchmark(name.c_str(), run_point, at);
    added->Threads(at.threads)->UseRealTime();
    if (at.latency)
        added->Iterations(at.spec->flags & BENCH_READ ? read_samples : write_samples);
}

// The figures go to the JSON file alone.
struct Silent : benchmark::BenchmarkReporter {
    bool ReportContext(const Context &) override
    {
        return true;
    }
    void ReportRuns(const std::vector<Run> &) override
    {
    }
};

// Without the aggregates, which hold NaN where a counter is zero: that is not JSON.
struct Repetitions : benchmark::JSONReporter {
    void ReportRuns(const std::vector<Run> &runs) override
    {
        if (!runs.empty() && runs[0].run_type == Run::RT_Iteration)
            JSONReporter::ReportRuns(runs);
    }
};

} // namespace

void bench_add_case(const bench_case *spec, bench_loop *const copies[BENCH_COPIES])
{
    cases.push_back({.spec = spec, .copies = copies, .size = spec->sizes[0]});
}

void bench_add_comparison(const bench_comparison *comparison)
{
    static int count;
    char key[32];
    snprintf(key, sizeof key, "comparison_%03d", count++);
    benchmark::AddCustomContext(key, std::string(comparison->kind) + '|' + comparison->ours + '|' +
                                         comparison->peer + '|' +
                                         std::to_string(comparison->target) + '|' +
                                         (comparison->stretch ? "stretch" : "target"));
}

int bench_main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    std::string mode = argc > 1 ? argv[1] : "";
    if (argc > 2 || (argc > 1 && mode != "--other-build" && mode != "--instructions")) {
        fputs("usage: --instructions, or [--other-build] --benchmark_out=FILE [options]\n", stderr);
        return 2;
    }
    if (mode == "--instructions") {
        for (const point &at : cases)
            if (at.spec->flags & BENCH_READ)
                measure_instructions(&at);
        return 0;
    }
    for (const point &at : all_points(mode == "--other-build"))
        register_point(at);
    benchmark::AddCustomContext("cores", std::to_string(cores_count()));
    Silent silent;
    Repetitions file;
    benchmark::RunSpecifiedBenchmarks(&silent, &file);
    show_progress("");
    benchmark::Shutdown();
    return 0;
}
