/* A host that is linked to an MPI. With an argument it starts MPI itself, and splits the world. */
#include "tests/mpi/require.h"

#include <plugreg/mpi.h>

#include <mpi.h>

int main(int argc, char **argv)
{
    struct plugreg_mpi_options options = {.size = sizeof options,
                                          .threads = PLUGREG_MPI_THREAD_FUNNELED};
    struct plugreg_mpi *mpi;
    MPI_Comm expected = MPI_COMM_NULL;
    int rank, level, finalized;
    if (argc > 1) {
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
        options.communicator = &expected;
        options.communicator_size = sizeof(MPI_Comm);
        REQUIRE(plugreg_mpi_init(&options, &mpi, NULL) == PLUGREG_INVALID);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &expected);
    } else {
        expected = MPI_COMM_WORLD;
    }
    REQUIRE_OK(plugreg_mpi_init(&options, &mpi, &last_why));
    size_t size;
    REQUIRE(*(MPI_Comm *)plugreg_mpi_communicator(mpi, &size) == expected);
    REQUIRE(size == sizeof(MPI_Comm));
    MPI_Query_thread(&level);
    REQUIRE(level == MPI_THREAD_FUNNELED);
    REQUIRE(plugreg_mpi_thread_level(mpi) == PLUGREG_MPI_THREAD_FUNNELED);
    REQUIRE_OK(plugreg_mpi_barrier(mpi, &last_why));

    const struct plugreg_mpi_library *library;
    REQUIRE_OK(plugreg_mpi_load(true, &library, &last_why));
    int own_rank = plugreg_mpi_rank(mpi), own_size = plugreg_mpi_size(mpi);
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
    MPI_Finalized(&finalized);
    printf("rank %d of %d, %s, %s, %s\n", own_rank, own_size,
           finalized ? "finalized" : "left running", library->origin, library->path);
    return finalized ? 0 : MPI_Finalize();
}
