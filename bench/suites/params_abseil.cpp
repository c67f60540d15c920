#include "bench/suites/params.h"

#include <absl/flags/flag.h>
#include <absl/flags/reflection.h>

#include <string>

#define DEFINE_FLAG(name) ABSL_FLAG(int64_t, OFI_NCCL_##name, 4, "");
PARAM_NAMES(DEFINE_FLAG)
ABSL_FLAG(std::string, topo_file, PARAM_STRING, "");

BENCH("param/abseil", .flags = BENCH_READ | BENCH_SWEEP)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(absl::GetFlag(FLAGS_OFI_NCCL_MR_KEY_SIZE));
}

BENCH("param_string/abseil", .flags = BENCH_READ | BENCH_SWEEP)
{
    BENCH_REPEAT (run)
        BENCH_KEEP(absl::GetFlag(FLAGS_topo_file)[0]);
}

BENCH("param_lookup/abseil", .flags = BENCH_READ | BENCH_SWEEP)
{
    size_t cursor = run->cursor;
    BENCH_REPEAT (run) {
        const param_name &name = param_names[cursor++ % PARAM_NAME_COUNT];
        BENCH_KEEP(absl::FindCommandLineFlag({name.text, name.length}));
    }
    BENCH_CHECK(absl::FindCommandLineFlag(param_names[0].text));
}
