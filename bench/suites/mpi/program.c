/* What the mpi suite times in a fresh process. It prints nanoseconds, and bytes sent if any. */
#include "bench/suites/mpi/payload.h"
#include "registry/base/clock.h"
#include "tests/mpi/require.h"

#include <plugreg/agree.h>
#include <plugreg/mpi.h>
#include <plugreg/params.h>

#include <dlfcn.h>

#define WARM_UP_ROUNDS 100
#define ROUNDS 2000
#define SWAPS 50

static void load_bare(const char *name)
{
    static const char *const symbols[] = {
        "MPI_Init_thread",  "MPI_Initialized",        "MPI_Finalize", "MPI_Finalized",
        "MPI_Comm_rank",    "MPI_Comm_size",          "MPI_Comm_dup", "MPI_Comm_free",
        "MPI_Bcast",        "MPI_Allgather",          "MPI_Barrier",  "MPI_Query_thread",
        "MPI_Error_string", "MPI_Comm_set_errhandler"};
    void *library = dlopen(name, RTLD_LAZY);
    REQUIRE(library);
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
        REQUIRE(dlsym(library, symbols[i]));
}

static size_t bytes_sent;

static enum plugreg_status count_and_gather(void *mpi, const void *mine, void *all, size_t size,
                                            char **why)
{
    bytes_sent += size;
    return plugreg_mpi_allgather(mpi, mine, all, size, why);
}

static void time_ranks(const char *mode, const char *path)
{
    struct plugreg_mpi *mpi;
    struct plugreg *registry;
    struct plugreg_library *library;
    struct plugreg_group *group;
    REQUIRE_OK(plugreg_mpi_init(NULL, &mpi, &last_why));
    REQUIRE(plugreg_mpi_size(mpi) == 2);
    struct plugreg_group_spec spec = {sizeof spec, 2, count_and_gather, mpi, NULL};
    REQUIRE_OK(plugreg_group_create(&spec, &group, &last_why));
    REQUIRE_OK(plugreg_create(NULL, &registry, &last_why));
    REQUIRE_OK(plugreg_library_open(path, 0, &library, &last_why));
    REQUIRE_OK(plugreg_params_attach_library(registry, library, &last_why));
    REQUIRE_OK(plugreg_mpi_barrier(mpi, &last_why));

    char mine[16] = "", all[2 * sizeof mine];
    bool only_allgather = !strcmp(mode, "allgather"), changes = !strcmp(mode, "change");
    int64_t start = 0;
    for (int i = -WARM_UP_ROUNDS; i < ROUNDS; i++) {
        if (!i) {
            bytes_sent = 0;
            start = clock_now();
        }
        if (changes)
            setenv("RANKS_P0000", i % 2 ? "2" : "3", 1);
        REQUIRE_OK(only_allgather ? count_and_gather(mpi, mine, all, sizeof mine, &last_why)
                                  : plugreg_group_agree(group, registry, NULL, NULL, &last_why));
    }
    if (plugreg_mpi_rank(mpi) == 0)
        printf("%f %zu\n", (double)(clock_now() - start) / ROUNDS, bytes_sent / ROUNDS);
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
}

static void time_swaps(bool by_broadcast, const char *path)
{
    struct plugreg_mpi *mpi;
    struct plugreg *registry;
    struct plugreg_slot *slot;
    REQUIRE_OK(plugreg_mpi_init(NULL, &mpi, &last_why));
    REQUIRE_OK(plugreg_create(NULL, &registry, &last_why));
    REQUIRE_OK(plugreg_slot_create(registry, &payload_spec, &slot, &last_why));
    REQUIRE_OK(plugreg_mpi_barrier(mpi, &last_why));
    bool is_first = plugreg_mpi_rank(mpi) == 0;
    int64_t start = clock_now();
    for (int i = 0; i < SWAPS; i++)
        REQUIRE_OK(
            payload_swap(plugreg_mpi_group(mpi), slot, path, by_broadcast, is_first, &last_why));
    if (is_first)
        printf("%f\n", (double)(clock_now() - start) / SWAPS);
    REQUIRE_OK(plugreg_destroy(registry));
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
}

/* A load waits for nothing once the files are cached, so this leaves out only other processes. */
static double processor_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    if (!strncmp(argv[1], "swap", strlen("swap"))) {
        time_swaps(!strcmp(argv[1], "swap_broadcast"), argv[2]);
        return 0;
    }
    bool is_ours = !strcmp(argv[1], "load");
    if (!is_ours && strcmp(argv[1], "dlopen") != 0) {
        time_ranks(argv[1], argv[2]);
        return 0;
    }
    double start = processor_ns();
    if (is_ours)
        REQUIRE_OK(plugreg_mpi_load(false, NULL, &last_why));
    else
        load_bare(argv[2]);
    printf("%f\n", processor_ns() - start);
    return 0;
}
