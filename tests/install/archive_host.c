/* A transport that links the archives of the core and of both adapters. */
#include <plugreg/mpi.h>
#include <plugreg/nccl.h>
#include <plugreg/plugreg.h>

PLUGREG_PARAMS(host, "ARCHIVE_HOST_");
PLUGREG_PARAM_INT(host, depth, "DEPTH", 4, "Queue depth.", PLUGREG_LIVE);

int use_the_adapters(void);

/* 0 if all works. */
int use_the_adapters(void)
{
    struct plugreg *registry;
    struct plugreg_nccl *nccl;
    struct plugreg_nccl_hold tuner;
    const struct plugreg_mpi_library *mpi;
    return plugreg_create(NULL, &registry, NULL) ||
           plugreg_params_attach(registry, &host_params, NULL) ||
           plugreg_param_update(registry, "ARCHIVE_HOST_DEPTH", "8", NULL) || host_depth() != 8 ||
           plugreg_nccl_create(registry, NULL, &nccl, NULL) ||
           plugreg_nccl_acquire(nccl, "tuner", NULL, NULL, &tuner, NULL) ||
           plugreg_nccl_release(&tuner, NULL) || plugreg_nccl_destroy(nccl) ||
           plugreg_mpi_load(false, &mpi, NULL) || plugreg_destroy(registry);
}
