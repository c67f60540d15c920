/*
 * The MPI adapter: a call, the first load, and agreement and swaps among real and simulated ranks.
 */
#include "bench/bench.h"
#include "bench/suites/mpi/payload.h"
#include "tests/mpi/launch_lines.h"
#include "tests/mpi/simulation.h"

#include <plugreg/mpi.h>
#include <plugreg/params.h>

#include <stdlib.h>

/* A call: both sides reach the same empty MPI_Barrier, and check its result. */

struct barrier_table {
    int (*barrier)(int communicator);
};

static void *bind_idle_mpi(int64_t size)
{
    (void)size;
    struct plugreg_mpi *mpi;
    struct plugreg_library *library;
    struct plugreg_mpi_options options = {.size = sizeof options, .ignore_launcher = true};
    BENCH_OK(plugreg_library_open(BENCH_PLUGIN("mpi_idle"), 0, &library, BENCH_WHY));
    BENCH_OK(plugreg_mpi_init(&options, &mpi, BENCH_WHY));
    return mpi;
}

static void *fill_slot(int64_t size)
{
    (void)size;
    static const struct plugreg_symbol symbols[] = {
        PLUGREG_SYMBOL(struct barrier_table, barrier, "MPI_Barrier"), PLUGREG_SYMBOLS_END};
    struct plugreg_slot_spec spec = {.size = sizeof spec,
                                     .name = "mpi",
                                     .symbols = symbols,
                                     .table_size = sizeof(struct barrier_table)};
    struct plugreg *registry;
    struct plugreg_slot *slot;
    BENCH_OK(plugreg_create(NULL, &registry, BENCH_WHY));
    BENCH_OK(plugreg_slot_create(registry, &spec, &slot, BENCH_WHY));
    BENCH_OK(plugreg_slot_load(slot, BENCH_PLUGIN("mpi_idle"), BENCH_WHY));
    return slot;
}

BENCH("mpi_call/adapter", .flags = BENCH_READ, .setup = bind_idle_mpi)
{
    const struct plugreg_mpi *mpi = run->fixture;
    BENCH_REPEAT (run)
        BENCH_OK(plugreg_mpi_barrier(mpi, NULL));
}

BENCH("mpi_call/slot", .flags = BENCH_READ, .setup = fill_slot)
{
    const struct plugreg_slot *slot = run->fixture;
    BENCH_REPEAT (run) {
        struct plugreg_guard guard = plugreg_read_begin();
        const struct barrier_table *table = plugreg_slot_table(slot, guard);
        BENCH_CHECK(table->barrier(0) == 0);
        plugreg_read_end(guard);
    }
}
BENCH_AT_MOST("mpi_call/adapter", "mpi_call/slot", 1.0);

/* What needs a process of its own is timed there, and reported as the counter `own_ns`. */

static void run_program(struct bench_run *run, const char *command)
{
    double total = 0, bytes = 0;
    BENCH_REPEAT (run) {
        char line[128];
        FILE *output = popen(command, "r");
        BENCH_CHECK(output && fgets(line, sizeof line, output) && pclose(output) == 0);
        char *rest;
        total += strtod(line, &rest);
        bytes = strtod(rest, NULL);
    }
    bench_counter(run, "own_ns", total / (double)run->iterations);
    if (bytes > 0)
        bench_counter(run, "bytes", bytes);
}

static void *need_both_mpis(int64_t size)
{
    (void)size;
    if (system("command -v mpirun.openmpi >/dev/null && command -v mpiexec.hydra >/dev/null"))
        return bench_skip("Debian's Open MPI and MPICH are not installed");
    return "";
}

#define PROGRAM_CASE(name, command)      \
    BENCH(name, .setup = need_both_mpis) \
    {                                    \
        run_program(run, command);       \
    }

PROGRAM_CASE("mpi_load/open_mpi", "PLUGREG_MPI_LIBRARY=libmpi.so.40 " PROGRAM " load")
PROGRAM_CASE("mpi_load/open_mpi_bare", PROGRAM " dlopen libmpi.so.40")
PROGRAM_CASE("mpi_load/mpich", "MPI_LOCALNRANKS=1 " PROGRAM " load")
PROGRAM_CASE("mpi_load/mpich_bare", PROGRAM " dlopen libmpich.so.12")
BENCH_AT_MOST("mpi_load/open_mpi own_ns", "mpi_load/open_mpi_bare own_ns", 1.5);
BENCH_AT_MOST("mpi_load/mpich own_ns", "mpi_load/mpich_bare own_ns", 1.5);

/* Two real ranks with 200 parameters, beside the allgather alone. */
#define TWO_RANKS(launcher, what) \
    LOOPBACK " " launcher " -n 2 " PROGRAM " " what " " BENCH_PLUGIN("ranks_200")
PROGRAM_CASE("agree_real/open_mpi", TWO_RANKS(OPEN_MPI, "agree"))
PROGRAM_CASE("agree_real/open_mpi_allgather", TWO_RANKS(OPEN_MPI, "allgather"))
PROGRAM_CASE("agree_real/mpich", TWO_RANKS(HYDRA, "agree"))
PROGRAM_CASE("agree_real/mpich_allgather", TWO_RANKS(HYDRA, "allgather"))
PROGRAM_CASE("agree_real/open_mpi_after_a_change", TWO_RANKS(OPEN_MPI, "change"))
BENCH_BESIDE("agree_real/open_mpi own_ns", "agree_real/open_mpi_after_a_change own_ns");
BENCH_AT_MOST("agree_real/open_mpi own_ns", "agree_real/open_mpi_allgather own_ns", 2);
BENCH_AT_MOST("agree_real/mpich own_ns", "agree_real/mpich_allgather own_ns", 2);
BENCH_UNDER("agree_real/open_mpi bytes", 16);

/* Simulated ranks. The time includes filling in their parts, as a network would. */

struct job {
    struct simulation *simulation;
    struct plugreg *registries[2];
    enum plugreg_status expected;
};

static struct job *make_job(int ranks, int actors, const char *path)
{
    struct job *job = calloc(1, sizeof *job);
    BENCH_CHECK(job);
    job->simulation = simulation_create(ranks, actors);
    for (int i = 0; i < actors; i++) {
        struct plugreg_library *library;
        BENCH_OK(plugreg_library_open(path, PLUGREG_LIBRARY_PRIVATE_COPY, &library, BENCH_WHY));
        BENCH_OK(plugreg_create(NULL, &job->registries[i], BENCH_WHY));
        BENCH_OK(plugreg_params_attach_library(job->registries[i], library, BENCH_WHY));
    }
    return job;
}

static void *same_job(int64_t ranks)
{
    return make_job((int)ranks, 1, BENCH_PLUGIN("ranks_200"));
}

static void *large_job(int64_t ranks)
{
    return make_job((int)ranks, 1, BENCH_PLUGIN("ranks_2000"));
}

/* Every other rank differs in one parameter, which gives the most ranges. */
static void *split_job(int64_t ranks)
{
    struct job *job = make_job((int)ranks, 2, BENCH_PLUGIN("ranks_200"));
    BENCH_OK(plugreg_param_update(job->registries[1], "RANKS_P0123", "2", BENCH_WHY));
    job->expected = PLUGREG_DISAGREE;
    return job;
}

static void agree(struct actor *actor, void *user)
{
    const struct job *job = user;
    char *why = NULL;
    BENCH_CHECK(plugreg_group_agree(actor->group, job->registries[actor->number], NULL, NULL,
                                    &why) == job->expected);
    free(why);
}

#define SIMULATED_CASE(name, make)                                                  \
    BENCH(name, .sizes = {1000, 10000, 100000}, .setup = (make))                    \
    {                                                                               \
        struct job *job = run->fixture;                                             \
        BENCH_REPEAT (run)                                                          \
            simulation_run(job->simulation, agree, job);                            \
        bench_counter(run, "bytes", (double)job->simulation->actors[0].bytes_sent); \
    }

SIMULATED_CASE("agree/same_200_params", same_job)
SIMULATED_CASE("agree/same_2000_params", large_job)
SIMULATED_CASE("agree/one_of_200_differs", split_job)
BENCH_UNDER("agree/same_200_params size:100000 bytes", 16);
BENCH_UNDER("agree/same_2000_params size:100000 bytes", 16);
/* Linear in the ranks, with room for the cache. */
BENCH_AT_MOST("agree/same_200_params size:100000", "agree/same_200_params size:10000", 15);
BENCH_AT_MOST("agree/one_of_200_differs size:100000", "agree/one_of_200_differs size:10000", 15);

/*
 * A swap to a plugin of 1 MiB. Each rank finds the file in this machine's page cache, which is the
 * best case for the swap in which all read it.
 */

#define TWO_SWAP(launcher, what) \
    LOOPBACK " " launcher " -n 2 " PROGRAM " " what " " BENCH_PLUGIN("payload")
PROGRAM_CASE("swap_real/open_mpi_broadcast", TWO_SWAP(OPEN_MPI, "swap_broadcast"))
PROGRAM_CASE("swap_real/open_mpi_each_reads", TWO_SWAP(OPEN_MPI, "swap"))
PROGRAM_CASE("swap_real/mpich_broadcast", TWO_SWAP(HYDRA, "swap_broadcast"))
PROGRAM_CASE("swap_real/mpich_each_reads", TWO_SWAP(HYDRA, "swap"))
BENCH_BESIDE("swap_real/open_mpi_broadcast own_ns", "swap_real/open_mpi_each_reads own_ns");
BENCH_BESIDE("swap_real/mpich_broadcast own_ns", "swap_real/mpich_each_reads own_ns");

struct swap_job {
    struct simulation *simulation;
    struct plugreg_slot *slots[2];
    bool by_broadcast;
};

static void *swap_job(int64_t ranks)
{
    struct swap_job *job = calloc(1, sizeof *job);
    BENCH_CHECK(job);
    job->simulation = simulation_create((int)ranks, 2);
    simulation_single_out(job->simulation, 0);
    for (int i = 0; i < 2; i++) {
        struct plugreg *registry;
        BENCH_OK(plugreg_create(NULL, &registry, BENCH_WHY));
        BENCH_OK(plugreg_slot_create(registry, &payload_spec, &job->slots[i], BENCH_WHY));
    }
    return job;
}

static void swap(struct actor *actor, void *user)
{
    const struct swap_job *job = user;
    BENCH_OK(payload_swap(actor->group, job->slots[actor->number], BENCH_PLUGIN("payload"),
                          job->by_broadcast, !actor->number, NULL));
}

#define SWAP_CASE(name, broadcasts)                                                 \
    BENCH(name, .sizes = {1000, 10000}, .setup = swap_job)                          \
    {                                                                               \
        struct swap_job *job = run->fixture;                                        \
        job->by_broadcast = (broadcasts);                                           \
        BENCH_REPEAT (run)                                                          \
            simulation_run(job->simulation, swap, job);                             \
        bench_counter(run, "bytes", (double)job->simulation->actors[1].bytes_sent); \
    }

SWAP_CASE("group_swap/broadcast", true)
SWAP_CASE("group_swap/each_reads", false)
BENCH_BESIDE("group_swap/broadcast", "group_swap/each_reads");
BENCH_UNDER("group_swap/broadcast size:10000 bytes", 72);
/* Only the votes grow with the ranks. */
BENCH_AT_MOST("group_swap/broadcast size:10000", "group_swap/broadcast size:1000", 2);
