/* Which launcher counts, among nested ones and in shells. The daemons and the MPI are imitated. */
#include "tests/mpi/mocked.h"

#define PARENT(title) " " BUILD_DIR "/tests/mpi/mpi_parent '" title "' "
#define SHELL PARENT("bash")
#define STEP PARENT("slurmstepd: [7.0]")
#define BATCH PARENT("slurmstepd: [7.batch]")
#define PTY " SLURM_PTY_PORT=40000 "
#define TORCHRUN " TORCHELASTIC_RUN_ID=none WORLD_SIZE=8 RANK=3 "

/* The mock's world has one process. */
static void assert_accepted(const char *before)
{
    assert_contains(run_rank(0, format_text(USE("open") " %s", before), ""), "rank 0 of 1");
}

static void assert_refused(const char *before, const char *launcher)
{
    assert_contains(run_rank(1, format_text(USE("open") " %s", before), ""),
                    format_text("PLUGREG_WRONG_LAUNCHER: mpi: %s", launcher));
}

static const struct launcher {
    const char *name, *daemon, *one, *several;
} launchers[] = {
    {"Open MPI's", "/opt/bin/prted", "OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=0 PMIX_RANK=0",
     "OMPI_COMM_WORLD_SIZE=3 OMPI_COMM_WORLD_RANK=2 PMIX_RANK=2"},
    {"Hydra", "hydra_pmi_proxy", "MPI_LOCALNRANKS=1 PMI_SIZE=1 PMI_RANK=0",
     "MPI_LOCALNRANKS=3 PMI_SIZE=3 PMI_RANK=2"},
    {"MVAPICH's", "mpispawn", "MV2_COMM_WORLD_SIZE=1 MV2_COMM_WORLD_RANK=0",
     "MV2_COMM_WORLD_SIZE=3 MV2_COMM_WORLD_RANK=2"},
    {"Flux", "flux-shell", "FLUX_JOB_SIZE=1 FLUX_TASK_RANK=0 PMI_SIZE=1 PMI_RANK=0",
     "FLUX_JOB_SIZE=3 FLUX_TASK_RANK=2 PMI_SIZE=3 PMI_RANK=2"},
    {"Slurm's", "slurmstepd: [7.1]", "SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0",
     "SLURM_STEP_NUM_TASKS=3 SLURM_PROCID=2"},
    {"PALS", "unknown", "PALS_RANKID=0 PMI_SIZE=1", "PALS_RANKID=2 PMI_SIZE=3"},
};

/* A daemon on another node has none of the variables, and hands on both launchers' at once. */
static const char *nest(const char *outer, const char *daemon, const char *inner, bool is_remote)
{
    return format_text("%s" PARENT("%s") "%s %s" SHELL, is_remote ? "" : outer, daemon,
                       is_remote ? outer : "", inner);
}

static void check_each_pair(size_t count, bool is_remote)
{
    for (const struct launcher *outer = launchers; outer < launchers + count; outer++) {
        for (const struct launcher *inner = launchers; inner < launchers + count; inner++) {
            assert_accepted(nest(outer->several, inner->daemon, inner->one, is_remote));
            assert_refused(nest(outer->one, inner->daemon, inner->several, is_remote), inner->name);
        }
    }
}

static void the_innermost_of_any_two_launchers_counts(void **state)
{
    (void)state;
    check_each_pair(COUNT(launchers), false);
}

static void a_remote_daemon_is_known_by_its_name(void **state)
{
    (void)state;
    check_each_pair(COUNT(launchers) - 1, true); /* the last has no name that we know */
}

static void a_daemon_of_any_name_is_known_by_its_variables(void **state)
{
    (void)state;
    assert_accepted(STEP SRUN PARENT("site-run") "OMPI_COMM_WORLD_SIZE=1");
    assert_accepted(STEP SRUN PARENT("site-run") "PMI_SIZE=1 PMI_RANK=0");
    assert_refused(OPEN_MPI_LAUNCHER PARENT("site-run") SRUN, "Slurm's srun");
    /* As an Open MPI that the host has started alone leaves it. */
    assert_refused(PARENT("hydra_pmi_proxy") HYDRA SHELL "PMIX_RANK=0", "Hydra");
}

static void the_innermost_launcher_chooses_the_library(void **state)
{
    (void)state;
    install(MOCK("open"), "both", "libmpi.so.40");
    const char *path = install(MOCK("mpich"), "both", "libmpi.so.12");
    assert_contains(
        run_rank(
            0,
            format_text("%s MOCK_SIZE=2" OPEN_MPI_LAUNCHER PARENT("hydra_pmi_proxy") HYDRA, path),
            "no-collectives"),
        "both/libmpi.so.12");
    assert_contains(
        run_rank(0, format_text("%s MOCK_SIZE=2" HYDRA PARENT("orted") OPEN_MPI_LAUNCHER, path),
                 "no-collectives"),
        "both/libmpi.so.40");
}

static void with_variables_alone_the_bound_library_decides(void **state)
{
    (void)state;
    run_rank(0, USE("mpich") OPEN_MPI_LAUNCHER "MPI_LOCALNRANKS=1 PMI_SIZE=1", "");
    assert_accepted(HYDRA "OMPI_COMM_WORLD_SIZE=1");
    assert_accepted(SRUN "FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1");
}

static void accepts_a_program_typed_into_an_interactive_step(void **state)
{
    (void)state;
    assert_accepted(STEP "terminal" SRUN PTY "PMI_SIZE=4 PMI_RANK=0 PALS_RANKID=0" SHELL);
    assert_accepted(PARENT(
        "flux-shell") "terminal FLUX_TASK_RANK=0 FLUX_JOB_SIZE=4 FLUX_TERMINUS_SESSION=0" SHELL);
    /* In a container, the daemon is out of sight. */
    assert_accepted(SRUN PTY);
    assert_accepted(SRUN PTY "PMI_SIZE=4 PALS_RANKID=0");
    assert_accepted(SRUN "SLURM_STEP_ID=4294967290");
    assert_accepted(SRUN "SLURM_STEP_ID=-6");
}

static void checks_a_job_that_is_launched_from_an_interactive_step(void **state)
{
    (void)state;
    assert_refused(STEP "terminal" SRUN PTY SHELL STEP SRUN SHELL, "Slurm's srun");
    assert_refused(STEP "terminal" SRUN PTY SHELL PARENT("hydra_pmi_proxy") HYDRA, "Hydra");
    assert_refused(STEP "terminal" SRUN PTY, "Slurm's srun");
    assert_refused(SRUN PTY "SLURM_PROCID=1", "Slurm's srun");
    assert_refused(SRUN "SLURM_STEP_ID=3", "Slurm's srun");
    /* As with a debugger in an xterm for each rank. */
    assert_refused(PTY PARENT("orted") "terminal" OPEN_MPI_LAUNCHER SHELL, "Open MPI's");
}

static void a_script_is_not_a_rank_of_the_job_that_submitted_it(void **state)
{
    (void)state;
    assert_accepted(BATCH SRUN SHELL);
    assert_accepted(BATCH OPEN_MPI_LAUNCHER SHELL);
    assert_accepted(STEP SRUN PARENT("/usr/libexec/flux/cmd/flux-broker") SHELL);
    assert_refused(BATCH SRUN SHELL STEP SRUN, "Slurm's srun");
    assert_refused(BATCH SRUN SHELL PARENT("site-run") HYDRA, "Hydra");
}

static void warns_that_torchrun_starts_no_mpi_job(void **state)
{
    (void)state;
    const char *out = run_rank(0, USE("open") STEP SRUN PARENT("python") TORCHRUN, "");
    assert_contains(out, "torchrun started this process with WORLD_SIZE=8, but starts no MPI job");
    assert_accepted(SRUN TORCHRUN);
    assert_refused(TORCHRUN PARENT("hydra_pmi_proxy") HYDRA, "Hydra");
}

static void takes_the_word_of_a_host_that_passes_a_communicator(void **state)
{
    (void)state;
    const char *host =
        format_text("HOST_STARTS=%s", copy_over(MOCK("mpich"), scratch("libmpi.so")));
    const char *launched = format_text("%s" STEP SRUN, host);
    assert_contains(run_rank(0, launched, "communicator self"), "rank 0 of 1");
    assert_contains(run_rank(0, format_text("%s" SRUN, host), "communicator"), "rank 0 of 1");
    assert_contains(run_rank(1, launched, "communicator"), "PLUGREG_WRONG_LAUNCHER");
    assert_contains(run_rank(1, launched, ""), "PLUGREG_WRONG_LAUNCHER");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_innermost_of_any_two_launchers_counts),
        cmocka_unit_test(a_remote_daemon_is_known_by_its_name),
        cmocka_unit_test(a_daemon_of_any_name_is_known_by_its_variables),
        cmocka_unit_test(the_innermost_launcher_chooses_the_library),
        cmocka_unit_test(with_variables_alone_the_bound_library_decides),
        cmocka_unit_test(accepts_a_program_typed_into_an_interactive_step),
        cmocka_unit_test(checks_a_job_that_is_launched_from_an_interactive_step),
        cmocka_unit_test(a_script_is_not_a_rank_of_the_job_that_submitted_it),
        cmocka_unit_test(warns_that_torchrun_starts_no_mpi_job),
        cmocka_unit_test(takes_the_word_of_a_host_that_passes_a_communicator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
