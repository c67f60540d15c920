/* Which of several installed MPIs is bound. A later folder stands in for the system's. */
#include "tests/mpi/mocked.h"

#include <elf.h>
#include <unistd.h>

static int install_system(void **state)
{
    (void)state;
    install(MOCK("open"), "system", "libmpi.so.40");
    install(MOCK("mpich"), "system", "libmpich.so.12");
    return 0;
}

static const char *with_module(const char *folder, const char *launcher)
{
    return format_text("LD_LIBRARY_PATH=%s:%s:%s MOCK_SIZE=4 %s", scratch("absent"),
                       scratch(folder), scratch("system"), launcher);
}

static const char *assert_binds(const char *folder, const char *launcher, const char *expected)
{
    const char *out = run_rank(0, with_module(folder, launcher), "no-collectives");
    assert_contains(out, format_text("/%s (", expected));
    return out;
}

static void a_module_wins_under_any_soname(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"libmpi.so.12", MOCK("mpich"), HYDRA},
        {"libmpi.so.0", MOCK("mpich"), HYDRA},
        {"libmpi.so.0", MOCK("open"), OPEN_MPI_LAUNCHER},
        {"libmpi.so.20", MOCK("open"), OPEN_MPI_LAUNCHER},
        {"libmpi.so.12.6.2", MOCK("mpich"), HYDRA},
        {"libmpi.so", MOCK("mpich"), HYDRA},
        {"libmpich.so", MOCK("mpich"), HYDRA},
        {"libmpi_cray.so.12", MOCK("mpich"), HYDRA},
        {"libmpi_gnu_123.so.12", MOCK("mpich"), "PALS_RANKID=0"},
        {"libmpi_ibm.so.3", MOCK("open"), OPEN_MPI_LAUNCHER},
        {"libmpi_abi.so.1", MOCK("standard"), HYDRA},
        {"libmpi_abi.so.0", MOCK("standard"), HYDRA},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *folder = format_text("module%zu", i);
        const char *file = format_text("%s/%s", folder, cases[i][0]);
        install(cases[i][1], folder, cases[i][0]);
        assert_binds(folder, "", file);
        assert_binds(folder, SRUN, file);
        assert_binds(folder, cases[i][2], file);
    }
}

static void passes_over_what_is_no_mpi_for_this_process(void **state)
{
    (void)state;
    static const char *const companions[] = {"libmpi_gtl_cuda.so.0", "libmpifort.so.12",
                                             "libmpi_mpifh.so.40", "libmpi_ilp64.so.4",
                                             "libmpiP.so"};
    for (size_t i = 0; i < COUNT(companions); i++)
        install(MOCK("unknown"), "other", companions[i]);
    assert_int_equal(symlink("removed", scratch("other/libmpi.so")), 0);
    size_t size;
    char *bytes = (char *)read_bytes(MOCK("mpich"), &size);
    bytes[EI_CLASS] ^= ELFCLASS32 ^ ELFCLASS64;
    write_bytes(scratch("other/libmpi.so.12"), bytes, size);
    assert_binds("other", "", "system/libmpi.so.40");
}

static void passes_over_a_module_that_does_not_fit_the_launcher(void **state)
{
    (void)state;
    /* These are not even opened, or their emptiness would be an error. */
    write_text(scratch("intel/libmpi.so.12"), "");
    write_text(scratch("intel/libmpi_abi.so.1"), "");
    write_text(scratch("intel/libmpi.so"), "");
    assert_binds("intel", OPEN_MPI_LAUNCHER, "system/libmpi.so.40");
    /* These have to be asked. */
    install(MOCK("mpich"), "mvapich", "libmpi.so.0");
    install(MOCK("standard"), "mvapich", "libmpi_abi.so.1");
    assert_binds("mvapich", OPEN_MPI_LAUNCHER, "system/libmpi.so.40");
    install(MOCK("open"), "old", "libmpi.so.12");
    assert_binds("old", HYDRA, "system/libmpich.so.12");
}

static void finds_a_module_behind_a_misfit_of_the_same_name(void **state)
{
    (void)state;
    install(MOCK("open"), "first", "libmpi.so.0");
    install(MOCK("mpich"), "second", "libmpi.so.0");
    assert_binds(format_text("first:%s", scratch("second")), HYDRA, "second/libmpi.so.0");
}

static void takes_a_misfit_when_there_is_nothing_else(void **state)
{
    (void)state;
    const char *path = install(MOCK("pmix"), "only", "libmpi.so.0");
    assert_contains(
        run_rank(0, format_text("%s MOCK_SIZE=2" OPEN_MPI_LAUNCHER, path), "hide no-collectives"),
        "only/libmpi.so.0");
}

static void a_broken_module_is_an_error(void **state)
{
    (void)state;
    write_text(scratch("broken/libmpi.so.0"), "");
    const char *out = run_rank(1, with_module("broken", ""), "");
    assert_contains(out, "broken/libmpi.so.0");
    assert_contains(out, "set PLUGREG_MPI_LIBRARY to choose another");
}

/* Both programs look in $ORIGIN/own. */
static const char *run_with_own(const char *program, const char *variables)
{
    install(MOCK("mpich"), "own", "libmpi.so.0");
    assert_int_equal(run_command("cp " BUILD_DIR "/tests/mpi/%s %s", program, scratch("")).status,
                     0);
    return run_bare(0, format_text("%s %s no-collectives", variables, scratch(program)));
}

static void an_rpath_comes_before_a_module_and_a_runpath_after(void **state)
{
    (void)state;
    assert_contains(run_with_own("mpi_rank_rpath", with_module("absent", "")), "own/libmpi.so.0");
    assert_contains(run_with_own("mpi_rank_runpath", with_module("absent", "")),
                    "system/libmpi.so.40");
    assert_contains(run_with_own("mpi_rank_runpath", ""), "own/libmpi.so.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_wins_under_any_soname),
        cmocka_unit_test(passes_over_what_is_no_mpi_for_this_process),
        cmocka_unit_test(passes_over_a_module_that_does_not_fit_the_launcher),
        cmocka_unit_test(finds_a_module_behind_a_misfit_of_the_same_name),
        cmocka_unit_test(takes_a_misfit_when_there_is_nothing_else),
        cmocka_unit_test(a_broken_module_is_an_error),
        cmocka_unit_test(an_rpath_comes_before_a_module_and_a_runpath_after),
    };
    return cmocka_run_group_tests(tests, install_system, NULL);
}
