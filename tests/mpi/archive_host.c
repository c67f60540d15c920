/* A library with the adapter's archive linked in, and so with a copy of plugreg of its own. */
#include <plugreg/mpi.h>

static struct plugreg_mpi *mpi;

enum plugreg_status archive_host_init(const struct plugreg_mpi_options *options, char **why)
{
    return plugreg_mpi_init(options, &mpi, why);
}

enum plugreg_status archive_host_finalize(char **why)
{
    enum plugreg_status status = plugreg_mpi_barrier(mpi, why);
    return status ? status : plugreg_mpi_finalize(mpi, why);
}
