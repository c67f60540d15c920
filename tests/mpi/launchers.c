/* The same binaries under real launchers and MPIs. */
#include "tests/mpi/launch.h"

#define RANK BUILD_DIR "/tests/mpi/mpi_rank"
#define LINKED(package) BUILD_DIR "/tests/mpi/mpi_linked_" package
#define WITH(library) "env PLUGREG_MPI_LIBRARY=" library " "

static void runs_under_open_mpi(void **state)
{
    (void)state;
    const char *out = launch(true, OPEN_MPI, "-n 3 " RANK " twice bad-root");
    assert_contains(out, "rank 0 of 3, Open MPI ABI, level 4");
    assert_contains(out, "rank 2 of 3, Open MPI ABI, level 4");
}

static void runs_under_mpich(void **state)
{
    (void)state;
    const char *out = launch(true, HYDRA, "-n 2 " RANK " twice bad-root serialized");
    assert_contains(out, "rank 0 of 2, MPICH ABI, level 3");
    assert_contains(out, "rank 1 of 2, MPICH ABI, level 3");
}

static void runs_on_the_standard_abi(void **state)
{
    (void)state;
    const char *out =
        launch(true, CONDA_HYDRA,
               "-n 2 " WITH(CONDA_MPICH "/lib/libmpi_abi.so.1") RANK " bad-root serialized");
    assert_contains(out, "rank 1 of 2, MPI 5 standard ABI, level 3");
}

static void tells_native_mpich_5_from_the_standard_abi(void **state)
{
    (void)state;
    const char *out = launch(true, CONDA_HYDRA, "-n 2 " WITH(CONDA_MPICH "/lib/libmpi.so.12") RANK);
    assert_contains(out, "rank 1 of 2, MPICH ABI");
}

static void refuses_open_mpi_under_hydra(void **state)
{
    (void)state;
    need_program(OPEN_MPI);
    const char *out = launch(false, HYDRA, "-n 2 " WITH("libmpi.so.40") RANK);
    assert_contains(out, "PLUGREG_WRONG_LAUNCHER: mpi: Hydra (MPICH's mpiexec)");
    assert_contains(out, "libmpi.so.40");
    assert_contains(out, "sees a world of 1");
}

static void refuses_mpich_under_open_mpi(void **state)
{
    (void)state;
    need_program(HYDRA);
    const char *out = launch(false, OPEN_MPI, "-n 2 " WITH("libmpich.so.12") RANK);
    assert_contains(out, "PLUGREG_WRONG_LAUNCHER: mpi: Open MPI's mpirun");
    assert_contains(out, "libmpich.so.12");
}

static void refuses_mpich_5_under_open_mpi_before_it_aborts(void **state)
{
    (void)state;
    need_program(CONDA_HYDRA);
    const char *out =
        launch(false, OPEN_MPI, "-n 2 " WITH(CONDA_MPICH "/lib/libmpi_abi.so.1") RANK);
    assert_contains(out, "PLUGREG_WRONG_LAUNCHER: mpi: Open MPI's mpirun");
}

static void the_inner_of_two_launchers_chooses(void **state)
{
    (void)state;
    need_program(OPEN_MPI);
    need_program(HYDRA);
    assert_contains(launch(true, OPEN_MPI, "-n 1 " HYDRA " -n 2 " RANK), "rank 1 of 2, MPICH ABI");
    assert_contains(launch(true, OPEN_MPI, "-n 2 " HYDRA " -n 1 " RANK), "rank 0 of 1, MPICH ABI");
    assert_contains(launch(true, HYDRA, "-n 1 " OPEN_MPI " -n 2 " RANK),
                    "rank 1 of 2, Open MPI ABI");
    assert_contains(launch(false, HYDRA, "-n 1 " OPEN_MPI " -n 2 " WITH("libmpich.so.12") RANK),
                    "PLUGREG_WRONG_LAUNCHER: mpi: Open MPI's mpirun");
}

static void check_linked_host(const char *launcher, const char *program, const char *library)
{
    need_program(program);
    const char *out = launch(true, launcher, format_text("-n 2 " WITH("/nowhere") "%s", program));
    assert_contains(out, "rank 1 of 2, finalized, already in the process");
    assert_contains(out, library);
    out = launch(true, launcher, format_text("-n 3 %s split", program));
    assert_contains(out, "rank 0 of 1, left running");
    assert_contains(out, "rank 1 of 2, left running");
}

static void serves_a_host_that_is_linked_to_open_mpi(void **state)
{
    (void)state;
    check_linked_host(OPEN_MPI, LINKED("ompi-c"), "/libmpi.so.40");
}

static void serves_a_host_that_is_linked_to_mpich(void **state)
{
    (void)state;
    check_linked_host(HYDRA, LINKED("mpich"), "/libmpich.so.12");
}

static void check_changes(const char *launcher)
{
    const char *out =
        launch(true, launcher,
               "-n 2 " BUILD_DIR
               "/tests/mpi/mpi_changing_rank " PLUGIN("transport_1") " " PLUGIN("transport_2"));
    for (int rank = 0; rank < 2; rank++) {
        assert_contains(out,
                        format_text("%d: version 1, 4 channels: no rank swapped: rank 1", rank));
        assert_contains(out,
                        format_text("%d: version 1, 4 channels: no rank updated: rank 0", rank));
        assert_contains(out, format_text("%d: version 2, 8 channels: done", rank));
    }
}

static void all_ranks_change_or_none_under_open_mpi(void **state)
{
    (void)state;
    check_changes(OPEN_MPI);
}

static void all_ranks_change_or_none_under_mpich(void **state)
{
    (void)state;
    check_changes(HYDRA);
}

static void the_bootstrap_example_runs_under_both_launchers(void **state)
{
    (void)state;
    const char *arguments = "-n 2 " BUILD_DIR "/examples/mpi_bootstrap";
    assert_contains(launch(true, OPEN_MPI, arguments), "2 ranks joined over Open MPI");
    assert_contains(launch(true, HYDRA, arguments), "2 ranks joined over MPICH");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_under_open_mpi),
        cmocka_unit_test(runs_under_mpich),
        cmocka_unit_test(runs_on_the_standard_abi),
        cmocka_unit_test(tells_native_mpich_5_from_the_standard_abi),
        cmocka_unit_test(refuses_open_mpi_under_hydra),
        cmocka_unit_test(refuses_mpich_under_open_mpi),
        cmocka_unit_test(refuses_mpich_5_under_open_mpi_before_it_aborts),
        cmocka_unit_test(the_inner_of_two_launchers_chooses),
        cmocka_unit_test(serves_a_host_that_is_linked_to_open_mpi),
        cmocka_unit_test(serves_a_host_that_is_linked_to_mpich),
        cmocka_unit_test(all_ranks_change_or_none_under_open_mpi),
        cmocka_unit_test(all_ranks_change_or_none_under_mpich),
        cmocka_unit_test(the_bootstrap_example_runs_under_both_launchers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
