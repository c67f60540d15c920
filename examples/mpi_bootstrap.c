/*
 * A transport's bootstrap, built with no MPI and run under any: mpirun -n 2 ./mpi_bootstrap
 * The ranks check that they agree, share a job key, and exchange their addresses.
 */
#include <plugreg/agree.h>
#include <plugreg/mpi.h>
#include <plugreg/params.h>

#include <stdlib.h>
#include <unistd.h>

PLUGREG_PARAMS(boot, "BOOT_");
PLUGREG_PARAM_SIZE(boot, heap_size, "HEAP_SIZE", 1 << 30, "The symmetric heap of each rank.");
PLUGREG_PARAM_INT(boot, port, "PORT", 7000, "The first port to listen on.", PLUGREG_PER_HOST);

struct address {
    char host[64];
    int64_t port;
};

static enum plugreg_status exchange(struct plugreg_mpi *mpi, struct address *all, char **why)
{
    int rank = plugreg_mpi_rank(mpi), last = plugreg_mpi_size(mpi) - 1;
    long key = getpid();
    gethostname(all[rank].host, sizeof all->host - 1);
    all[rank].port = boot_port() + rank;

    const struct plugreg_mpi_library *library;
    enum plugreg_status status = plugreg_mpi_broadcast(mpi, &key, sizeof key, 0, why);
    if (!status)
        status = plugreg_mpi_allgather(mpi, NULL, all, sizeof *all, why);
    if (!status)
        status = plugreg_mpi_load(false, &library, why);
    if (!status && rank == 0)
        printf("job %ld: %d ranks joined over %s; the last is at %s:%d\n", key, last + 1,
               library->version, all[last].host, (int)all[last].port);
    return status;
}

static enum plugreg_status bootstrap(struct plugreg_mpi *mpi, char **why)
{
    /* What can fail on one rank alone goes to a vote, so that the others do not wait for it. */
    struct plugreg *registry = NULL;
    char *problem = NULL;
    struct address *all = calloc((size_t)plugreg_mpi_size(mpi), sizeof *all);
    enum plugreg_status mine = all ? plugreg_create(NULL, &registry, &problem) : PLUGREG_NO_MEMORY;
    if (!mine)
        mine = plugreg_params_attach(registry, &boot_params, &problem);

    struct plugreg_group *group = plugreg_mpi_group(mpi);
    enum plugreg_status status = plugreg_group_vote(group, mine, problem, why);
    if (!status)
        status = plugreg_group_agree(group, registry, NULL, NULL, why);
    if (!status && all)
        status = exchange(mpi, all, why);
    plugreg_destroy(registry);
    free(problem);
    free(all);
    return status;
}

int main(int argc, char **argv)
{
    struct plugreg_mpi_options options = {.size = sizeof options, .argc = &argc, .argv = &argv};
    struct plugreg_mpi *mpi = NULL;
    char *why = NULL;
    enum plugreg_status status = plugreg_mpi_init(&options, &mpi, &why);
    if (!status)
        status = bootstrap(mpi, &why);
    if (status && (!mpi || plugreg_mpi_rank(mpi) == 0))
        fprintf(stderr, "%s\n", why ? why : plugreg_status_text(status));
    free(why);
    plugreg_mpi_finalize(mpi, NULL);
    return status != PLUGREG_OK;
}
