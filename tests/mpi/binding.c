/* Choosing and binding an MPI, against mocks. */
#include "tests/mpi/mocked.h"

static void binds_each_abi_with_its_own_handles_and_levels(void **state)
{
    (void)state;
    const char *out = run_rank(0, USE("open"), "serialized");
    assert_contains(out, "init level 2, serialized\nrank 0 of 1, Open MPI ABI, level 3, named by");
    assert_contains(out, "finalize with 0 duplicates");
    out = run_rank(0, USE("mpich"), "");
    assert_contains(out, "init level 3");
    assert_contains(out, "MPICH ABI, level 4");
    assert_contains(out, "(MPICH Version: mock), local");
    out = run_rank(0, USE("standard"), "serialized");
    assert_contains(out, "init level 2048");
    assert_contains(out, "MPI 5 standard ABI, level 3");
    assert_contains(run_rank(0, USE("draft"), ""), "MPI 5 standard ABI");
}

static void loads_globally_on_request_and_never_unloads(void **state)
{
    (void)state;
    assert_contains(run_rank(0, USE("open"), "global"), "), global");
    assert_contains(run_rank(0, USE("open"), "mapped"), "duplicates\nstill mapped");
}

static void warns_of_a_lower_thread_level(void **state)
{
    (void)state;
    const char *out = run_rank(0, USE("standard") " MOCK_THREADS=1024", "serialized");
    assert_contains(out, "asked for MPI_THREAD_SERIALIZED");
    assert_contains(out, "ABI, level 2");
    assert_null(strstr(run_rank(0, USE("standard") " MOCK_THREADS=1024", ""), "asked for"));
}

static void refuses_what_it_cannot_bind_and_keeps_it_local(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {USE("no_call"), "no_call.so has no MPI_Allgather"},
        {USE("no_handle"), "no_handle.so has no ompi_mpi_byte"},
        {USE("unknown"), "has neither Open MPI's ABI"},
        {USE("future"), "has version 2 of the standard ABI"},
        {"PLUGREG_MPI_LIBRARY=/nowhere/libmpi.so", "NOT_FOUND: mpi: PLUGREG_MPI_LIBRARY: "},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *out = run_rank(1, cases[i][0], "global scope");
        assert_contains(out, cases[i][1]);
        assert_contains(out, "none is global");
    }
}

static void says_what_it_tried_when_there_is_no_mpi(void **state)
{
    (void)state;
    assert_contains(run_rank(1, "PLUGREG_MPI_LIBRARY=", "hide"),
                    "PLUGREG_NOT_FOUND: mpi: no MPI library was found; tried libmpi.so.40, "
                    "libmpi.so.12, libmpich.so.12, libmpi_abi.so.1, libmpi.so; add");
    assert_contains(run_rank(1, HYDRA, "hide"),
                    "found for Hydra (MPICH's mpiexec); tried libmpi.so.12,");
}

static void chooses_the_library_that_fits_the_launcher(void **state)
{
    (void)state;
    const char *path = install(MOCK("standard"), "all", "libmpi_abi.so.1");
    const char *hydra = format_text("%s MOCK_SIZE=2" HYDRA, path);
    assert_contains(run_rank(0, hydra, "hide no-collectives"), "MPI 5 standard ABI");
    install(MOCK("open"), "all", "libmpi.so.40");
    install(MOCK("mpich"), "all", "libmpich.so.12");
    assert_contains(run_rank(0, hydra, "hide no-collectives"), "MPICH ABI");
    assert_contains(
        run_rank(0, format_text("%s MOCK_SIZE=2" OPEN_MPI_LAUNCHER, path), "no-collectives"),
        "all/libmpi.so.40");
    assert_contains(run_rank(0, format_text("%s " USE("open"), hydra), "no-collectives"),
                    "named by");
}

static void trusts_no_soname_and_reports_a_broken_library(void **state)
{
    (void)state;
    const char *path = install(MOCK("open"), "old", "libmpi.so.12");
    assert_contains(run_rank(0, path, "hide"), "Open MPI ABI");
    write_text(scratch("old/libmpi.so.40"), "");
    assert_contains(run_rank(1, path, "hide"), "set PLUGREG_MPI_LIBRARY to choose another");
}

static void prefers_an_mpi_that_is_in_the_process(void **state)
{
    (void)state;
    const char *cray = copy_over(MOCK("mpich"), scratch("libmpi_gnu_123.so.12"));
    const char *other = copy_over(MOCK("standard"), scratch("libmpi_abi.so.1"));
    const char *out = run_rank(0, format_text(USE("open") " HOST_LOADS=%s", cray), "");
    assert_contains(out, "MPICH ABI, level 4, already in the process");
    assert_contains(out, "finalize");

    out = run_rank(0, format_text("HOST_LOADS=%s HOST_STARTS=%s", cray, other), "");
    assert_contains(out, "MPI 5 standard ABI, level 1, already in the process");
    assert_null(strstr(out, "finalize"));
}

static void checks_the_communicator_of_a_host(void **state)
{
    (void)state;
    const char *host =
        format_text("HOST_STARTS=%s", copy_over(MOCK("mpich"), scratch("libmpi.so")));
    assert_contains(run_rank(0, host, "communicator"), "rank 0 of 1");
    assert_contains(run_rank(1, host, "communicator null"), "MPI_COMM_NULL");
    assert_contains(run_rank(1, format_text("%s MOCK_INTER=1", host), "communicator"),
                    "intercommunicator");
    assert_contains(run_rank(1, USE("mpich"), "communicator"), "no MPI is visible");
    copy_over(MOCK("open"), scratch("libmpi.so"));
    if (sizeof(void *) != sizeof(int))
        assert_contains(run_rank(1, host, "communicator"), "communicator_size is 4");
}

static void names_the_launcher_and_library_of_a_singleton(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {OPEN_MPI_LAUNCHER, "Open MPI's mpirun started this process with OMPI_COMM_WORLD_SIZE=2"},
        {HYDRA, "Hydra (MPICH's mpiexec) started this process with PMI_SIZE=2"},
        {"SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0", "Slurm's srun"},
        {"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=3", "Flux"},
        {"MPI_LOCALNRANKS=2 PMI_ID=0", "mpiexec) started this process with MPI_LOCALNRANKS=2"},
        {"PMIX_RANK=1", "PMIX_RANK=1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *variables = format_text(USE("open") " %s", cases[i][0]);
        const char *out = run_rank(1, variables, "");
        assert_contains(out, "finalize with 0 duplicates\nPLUGREG_WRONG_LAUNCHER");
        assert_contains(out, cases[i][1]);
        assert_contains(out, "libmock_mpi_open.so (Open MPI mock; named by PLUGREG_MPI_LIBRARY)");
        run_rank(0, variables, "ignore-launcher");
    }
}

static void accepts_one_rank_in_a_batch_job_or_an_inner_launcher(void **state)
{
    (void)state;
    run_rank(0, USE("open") " SLURM_NTASKS=64 SLURM_NPROCS=64 SLURM_PROCID=0", "");
    run_rank(0, USE("open") " SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1", "");
    run_rank(0, USE("open") " PMI_SIZE= PMIX_RANK=x", "");
}

static void keeps_mpich_without_pmix_from_starting_under_mpirun(void **state)
{
    (void)state;
    const char *out = run_rank(1, USE("mpich") OPEN_MPI_LAUNCHER, "");
    assert_contains(out, "was built without PMIx");
    assert_null(strstr(out, "init level"));
    run_rank(0, USE("pmix") OPEN_MPI_LAUNCHER "MOCK_SIZE=2", "no-collectives");
}

static void finalizes_with_the_last_handle_and_only_once(void **state)
{
    (void)state;
    const char *out = run_rank(1, USE("mpich"), "twice again");
    assert_contains(out, "finalize with 0 duplicates\nPLUGREG_UNAVAILABLE");
    assert_contains(out, "has been finalized, and cannot start again");
}

static void returns_the_errors_of_mpi(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"init", "PLUGREG_INIT_FAILED: mpi: MPI_Init_thread"},
        {"dup", "MPI_Comm_dup gave error 15: mock error 15"},
        {"broadcast", "PLUGREG_COMMUNICATION: mpi: MPI_Bcast gave"},
        {"allgather", "MPI_Allgather gave"},
        {"barrier", "MPI_Barrier gave"},
        {"free", "finalize with 0 duplicates\nPLUGREG_COMMUNICATION: mpi: MPI_Comm_free gave"},
        {"finalize", "MPI_Finalize gave"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(run_rank(1, format_text(USE("open") " MOCK_FAIL=%s", cases[i][0]), ""),
                        cases[i][1]);
}

static void never_overflows_a_count(void **state)
{
    (void)state;
    assert_contains(run_rank(1, USE("mpich"), "huge"),
                    "broadcast 2147483647 at 0\nbroadcast 5 at 2147483647\nPLUGREG_LIMIT: mpi: an "
                    "allgather takes at most 2147483647 bytes from a rank, not 2147483648");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binds_each_abi_with_its_own_handles_and_levels),
        cmocka_unit_test(loads_globally_on_request_and_never_unloads),
        cmocka_unit_test(warns_of_a_lower_thread_level),
        cmocka_unit_test(refuses_what_it_cannot_bind_and_keeps_it_local),
        cmocka_unit_test(says_what_it_tried_when_there_is_no_mpi),
        cmocka_unit_test(chooses_the_library_that_fits_the_launcher),
        cmocka_unit_test(trusts_no_soname_and_reports_a_broken_library),
        cmocka_unit_test(prefers_an_mpi_that_is_in_the_process),
        cmocka_unit_test(checks_the_communicator_of_a_host),
        cmocka_unit_test(names_the_launcher_and_library_of_a_singleton),
        cmocka_unit_test(accepts_one_rank_in_a_batch_job_or_an_inner_launcher),
        cmocka_unit_test(keeps_mpich_without_pmix_from_starting_under_mpirun),
        cmocka_unit_test(finalizes_with_the_last_handle_and_only_once),
        cmocka_unit_test(returns_the_errors_of_mpi),
        cmocka_unit_test(never_overflows_a_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
