/* Intel MPI and MVAPICH, which tests/checks/mpis.sh installs. */
#include "tests/mpi/launch.h"

#define RANK BUILD_DIR "/tests/mpi/mpi_rank"
#define INTEL SOURCE_DIR "/build/conda/impi"
#define MVAPICH SOURCE_DIR "/build/conda/mvapich"

struct derivative {
    const char *hydra, *folder, *soname, *abi, *version;
};

/* The test skips unless the MPI is installed. */
static const struct derivative *derivative_of(void **state)
{
    const struct derivative *mpi = *state;
    need_program(mpi->hydra);
    return mpi;
}

static const char *named(const struct derivative *mpi)
{
    return format_text("env PLUGREG_MPI_LIBRARY=%s/%s " RANK, mpi->folder, mpi->soname);
}

static const char *as_module(const struct derivative *mpi)
{
    return format_text("env LD_LIBRARY_PATH=%s " RANK, mpi->folder);
}

static void works_when_named(void **state)
{
    const struct derivative *mpi = derivative_of(state);
    const char *out =
        launch(true, mpi->hydra, format_text("-n 2 %s twice bad-root serialized", named(mpi)));
    assert_contains(out, format_text("rank 1 of 2, %s ABI, level 3", mpi->abi));
    assert_contains(out, mpi->version);
}

static void wins_as_a_module(void **state)
{
    const struct derivative *mpi = derivative_of(state);
    assert_contains(launch(true, "env", as_module(mpi)), mpi->version);
    const char *out = launch(true, mpi->hydra, format_text("-n 2 %s", as_module(mpi)));
    assert_contains(out, "rank 1 of 2");
    assert_contains(out, mpi->version);
}

static void does_not_fit_open_mpi(void **state)
{
    const struct derivative *mpi = derivative_of(state);
    assert_contains(launch(false, OPEN_MPI, format_text("-n 2 %s", named(mpi))),
                    "PLUGREG_WRONG_LAUNCHER: mpi: Open MPI's mpirun");
    assert_contains(launch(true, OPEN_MPI, format_text("-n 2 %s", as_module(mpi))),
                    "rank 1 of 2, Open MPI ABI");
}

static void runs_inside_an_open_mpi_job(void **state)
{
    const struct derivative *mpi = derivative_of(state);
    const char *out =
        launch(true, OPEN_MPI, format_text("-n 1 %s -n 2 %s", mpi->hydra, as_module(mpi)));
    assert_contains(out, "rank 1 of 2");
    assert_contains(out, mpi->version);
}

#define INTEL_HYDRA INTEL "/bin/mpiexec.hydra" HYDRA_OPTIONS
#define CASE(test, mpi)                                                      \
    {                                                                        \
        .name = #mpi "_" #test, .test_func = (test), .initial_state = &(mpi) \
    }

int main(void)
{
    struct derivative intel = {INTEL_HYDRA, INTEL "/lib", "libmpi.so.12", "MPICH",
                               "Intel(R) MPI Library 2021.17"};
    struct derivative intel_abi = {INTEL_HYDRA, INTEL "/lib", "libmpi_abi.so.1", "MPI 5 standard",
                                   intel.version};
    struct derivative mvapich = {MVAPICH "/bin/mpiexec.hydra" HYDRA_OPTIONS, MVAPICH "/lib",
                                 "libmpi.so.0", "MPICH", "MVAPICH Version: 4.1"};
    const struct CMUnitTest tests[] = {
        CASE(works_when_named, intel),
        CASE(works_when_named, intel_abi),
        CASE(works_when_named, mvapich),
        CASE(wins_as_a_module, intel),
        CASE(wins_as_a_module, mvapich),
        CASE(does_not_fit_open_mpi, intel),
        CASE(does_not_fit_open_mpi, mvapich),
        CASE(runs_inside_an_open_mpi_job, intel),
        CASE(runs_inside_an_open_mpi_job, mvapich),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
