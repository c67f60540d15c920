/*
 * MPI, bound at run time: Open MPI, the MPICH family or the MPI 5 standard ABI, with no mpi.h and
 * no MPI at link time. Link with -lplugreg-mpi. The thread level in force says which threads may
 * call; collectives on one handle go one at a time, in the same order on every rank.
 */
#ifndef PLUGREG_MPI_H
#define PLUGREG_MPI_H

#include <plugreg/status.h>

#include <limits.h>

PLUGREG_BEGIN_DECLS

enum plugreg_mpi_threads {
    PLUGREG_MPI_THREAD_DEFAULT, /* asks for MULTIPLE, and takes what it gets */
    PLUGREG_MPI_THREAD_SINGLE,
    PLUGREG_MPI_THREAD_FUNNELED,
    PLUGREG_MPI_THREAD_SERIALIZED,
    PLUGREG_MPI_THREAD_MULTIPLE,
};

/* A zero field means the safe default. */
struct plugreg_mpi_options {
    size_t size; /* sizeof this struct */
    int *argc;   /* these three go to MPI_Init_thread */
    char ***argv;
    enum plugreg_mpi_threads threads;
    const void *communicator; /* the address of the host's MPI_Comm, in place of the world */
    size_t communicator_size; /* sizeof(MPI_Comm) */
    bool global;              /* load with RTLD_GLOBAL */
    bool ignore_launcher;     /* accept a world that is smaller than what the launcher started */
    unsigned : 16;
    unsigned : 32; /* callers leave these bits unset, so a new member must come after them */
};

/* The strings last as long as the process. */
struct plugreg_mpi_library {
    const char *path;
    const char *abi;     /* "Open MPI", "MPICH" or "MPI 5 standard" */
    const char *version; /* the first line of MPI_Get_library_version */
    const char *origin;  /* how it was chosen */
};

struct plugreg_mpi;
struct plugreg_group;

PLUGREG_API enum plugreg_status plugreg_mpi_load_from(const void *caller, bool global,
                                                      const struct plugreg_mpi_library **library,
                                                      char **why);

/*
 * Chooses and binds the process's MPI, for good, and does not initialise it: one that is in the
 * process already, else PLUGREG_MPI_LIBRARY, else the first on the loader's path that fits the
 * innermost launcher. plugreg_mpi_init does this itself. Any thread may call it; it may wait for
 * the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status
plugreg_mpi_load(bool global, const struct plugreg_mpi_library **library, char **why)
{
    return plugreg_mpi_load_from(plugreg_here(), global, library, why);
}

PLUGREG_API enum plugreg_status plugreg_mpi_init_from(const void *caller,
                                                      const struct plugreg_mpi_options *options,
                                                      struct plugreg_mpi **mpi, char **why);

/*
 * Collective. Binds MPI, initialises it unless someone has, and duplicates the communicator.
 * PLUGREG_WRONG_LAUNCHER means that the library cannot join the innermost launcher's job; a
 * communicator that the host has made is not checked for that. `options` may be NULL. A process may
 * hold any number of handles.
 */
PLUGREG_INLINE enum plugreg_status plugreg_mpi_init(const struct plugreg_mpi_options *options,
                                                    struct plugreg_mpi **mpi, char **why)
{
    return plugreg_mpi_init_from(plugreg_here(), options, mpi, why);
}

/*
 * Collective. Frees the handle, even on failure. The last handle also finalizes MPI, if one of them
 * initialised it; MPI cannot start again after that. NULL is ignored.
 */
PLUGREG_API enum plugreg_status plugreg_mpi_finalize(struct plugreg_mpi *mpi, char **why);

/* These do not call MPI, and their results last as long as the handle. */

PLUGREG_API int plugreg_mpi_rank(const struct plugreg_mpi *mpi);
PLUGREG_API int plugreg_mpi_size(const struct plugreg_mpi *mpi);
/* The level in force, which may be below the one that was asked for. */
PLUGREG_API enum plugreg_mpi_threads plugreg_mpi_thread_level(const struct plugreg_mpi *mpi);
/* The address of an MPI_Comm to pass on: the world or the host's, never our duplicate. */
PLUGREG_API void *plugreg_mpi_communicator(struct plugreg_mpi *mpi, size_t *size);
/* These ranks, for the calls in <plugreg/agree.h>. */
PLUGREG_API struct plugreg_group *plugreg_mpi_group(struct plugreg_mpi *mpi);

/* Every ABI passes a handle in one integer register or stack slot, be it an int or a pointer. */
struct plugreg_mpi_head_ {
    int (*barrier)(intptr_t communicator);
    int (*broadcast)(void *data, int count, intptr_t type, int root, intptr_t communicator);
    int (*allgather)(const void *mine, int count, intptr_t type, void *all, int count_each,
                     intptr_t type_each, intptr_t communicator);
    intptr_t duplicate, byte;
    const void *in_place;
};

#define PLUGREG_MPI_HEAD_(mpi) PLUGREG_CAST_(const struct plugreg_mpi_head_ *, mpi)
#ifdef __cplusplus
#define PLUGREG_MPI_COUNT_(size) static_cast<int>(size)
#else
#define PLUGREG_MPI_COUNT_(size) ((int)(size))
#endif

PLUGREG_API PLUGREG_COLD_ enum plugreg_status plugreg_mpi_failed_(const char *call, int code,
                                                                  char **why);

PLUGREG_INLINE enum plugreg_status plugreg_mpi_check_(const char *call, int code, char **why)
{
    return PLUGREG_LIKELY_(code == 0) ? PLUGREG_OK : plugreg_mpi_failed_(call, code, why);
}

/* The collectives block as MPI's do. An MPI error is PLUGREG_COMMUNICATION, not an abort. */

PLUGREG_INLINE enum plugreg_status plugreg_mpi_barrier(const struct plugreg_mpi *mpi, char **why)
{
    const struct plugreg_mpi_head_ *head = PLUGREG_MPI_HEAD_(mpi);
    return plugreg_mpi_check_("MPI_Barrier", head->barrier(head->duplicate), why);
}

/* Sends `size` bytes from `root` to all. Any size will do. */
PLUGREG_INLINE enum plugreg_status plugreg_mpi_broadcast(const struct plugreg_mpi *mpi, void *data,
                                                         size_t size, int root, char **why)
{
    const struct plugreg_mpi_head_ *head = PLUGREG_MPI_HEAD_(mpi);
    for (char *next = PLUGREG_CAST_(char *, data);; next += INT_MAX, size -= INT_MAX) {
        bool last = PLUGREG_LIKELY_(size <= INT_MAX);
        int code = head->broadcast(next, last ? PLUGREG_MPI_COUNT_(size) : INT_MAX, head->byte,
                                   root, head->duplicate);
        if (last || code)
            return plugreg_mpi_check_("MPI_Bcast", code, why);
    }
}

/*
 * Gathers `size` bytes, at most INT_MAX, from each rank into `all`, in order of rank. `mine` is
 * NULL on every rank when each has put its part in its place in `all`.
 */
PLUGREG_INLINE enum plugreg_status plugreg_mpi_allgather(const struct plugreg_mpi *mpi,
                                                         const void *mine, void *all, size_t size,
                                                         char **why)
{
    const struct plugreg_mpi_head_ *head = PLUGREG_MPI_HEAD_(mpi);
    if (!PLUGREG_LIKELY_(size <= INT_MAX))
        return plugreg_fail(why, PLUGREG_LIMIT,
                            "mpi: an allgather takes at most %d bytes from a rank, not %zu",
                            INT_MAX, size);
    int count = PLUGREG_MPI_COUNT_(size);
    int code = head->allgather(mine ? mine : head->in_place, count, head->byte, all, count,
                               head->byte, head->duplicate);
    return plugreg_mpi_check_("MPI_Allgather", code, why);
}

PLUGREG_END_DECLS

#endif
