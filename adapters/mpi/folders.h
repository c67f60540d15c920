/* The folders that the loader searches before the system's. */
#ifndef ADAPTERS_MPI_FOLDERS_H
#define ADAPTERS_MPI_FOLDERS_H

#include <plugreg/status.h>

/* Each RPATH, LD_LIBRARY_PATH and the RUNPATH, as in <argz.h>. The caller frees *folders. */
enum plugreg_status folders_of(const void *caller, char **folders, size_t *size, char **why);

#endif
