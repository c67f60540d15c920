/**
 * @file
 * MPI, bound at run time, with no mpi.h and no MPI at link time.
 *
 * It works with Open MPI, the MPICH family and the MPI 5 standard ABI. Link with `pkg-config --libs
 * plugreg-mpi`, and begin with plugreg_mpi_init(3).
 *
 * The thread level in force says which threads may call MPI. Collectives on one handle go one at a
 * time, in the same order on every rank.
 */
#ifndef PLUGREG_MPI_H
#define PLUGREG_MPI_H

#include <plugreg/status.h>

#include <limits.h>

PLUGREG_BEGIN_DECLS

/** MPI's levels of thread support, with numbers that are the same for every MPI. */
enum plugreg_mpi_threads {
    PLUGREG_MPI_THREAD_DEFAULT,    /**< Asks for MPI_THREAD_MULTIPLE, and takes what it gets. */
    PLUGREG_MPI_THREAD_SINGLE,     /**< The process has one thread. */
    PLUGREG_MPI_THREAD_FUNNELED,   /**< Only the thread that initialised MPI calls it. */
    PLUGREG_MPI_THREAD_SERIALIZED, /**< One thread at a time calls MPI. */
    PLUGREG_MPI_THREAD_MULTIPLE,   /**< Any thread calls MPI at any time. */
};

/** The options of plugreg_mpi_init. */
struct plugreg_mpi_options {
    /** sizeof this struct. */
    size_t size;
    /** Passed to MPI_Init_thread; may be NULL. */
    int *argc;
    /** Passed to MPI_Init_thread; may be NULL. */
    char ***argv;
    /** The level to ask MPI_Init_thread for; see plugreg_mpi_threads(3). */
    enum plugreg_mpi_threads threads;
    /** The address of the host's MPI_Comm, to use in place of the world. */
    const void *communicator;
    /** sizeof(MPI_Comm), if `communicator` is given. */
    size_t communicator_size;
    /** Loads MPI with RTLD_GLOBAL. */
    bool global;
    /** Accepts a world that is smaller than what the launcher started. */
    bool ignore_launcher;
    unsigned : 16;
    unsigned : 32; /* callers leave these bits unset, so a new member must come after them */
};

/**
 * The MPI that a process has bound.
 *
 * The strings last as long as the process.
 */
struct plugreg_mpi_library {
    const char *path;    /**< The library's file. */
    const char *abi;     /**< One of `Open MPI`, `MPICH` and `MPI 5 standard`. */
    const char *version; /**< The first line of MPI_Get_library_version. */
    const char *origin;  /**< How it was chosen. */
};

/* A handle on MPI. It is valid from plugreg_mpi_init until plugreg_mpi_finalize. */
struct plugreg_mpi;
struct plugreg_group;

/**
 * Chooses and binds the process's MPI, on behalf of another library.
 *
 * This is plugreg_mpi_load(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path is to be used
 * @threads Any thread. May wait for the dynamic loader's lock.
 */
PLUGREG_API enum plugreg_status plugreg_mpi_load_from(const void *caller, bool global,
                                                      const struct plugreg_mpi_library **library,
                                                      char **why);

/**
 * Chooses and binds the process's MPI, without initialising it.
 *
 * It takes an MPI that is in the process already, else the one that PLUGREG_MPI_LIBRARY names, else
 * the first on the loader's path that fits the innermost launcher. The choice lasts as long as the
 * process. plugreg_mpi_init(3) does this itself.
 *
 * @param global loads it with RTLD_GLOBAL
 * @param library gets a plugreg_mpi_library(3) that lasts as long as the process; may be NULL
 * @return PLUGREG_NOT_FOUND if there is no MPI, or the status of the one that could not be used.
 * @threads Any thread. It is not collective, and may wait for the dynamic loader's lock.
 */
PLUGREG_INLINE enum plugreg_status
plugreg_mpi_load(bool global, const struct plugreg_mpi_library **library, char **why)
{
    return plugreg_mpi_load_from(plugreg_here(), global, library, why);
}

/**
 * Gives a handle on MPI, on behalf of another library.
 *
 * This is plugreg_mpi_init(3) for a wrapper.
 *
 * @param caller what plugreg_here() gave in the library whose search path is to be used
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
 */
PLUGREG_API enum plugreg_status plugreg_mpi_init_from(const void *caller,
                                                      const struct plugreg_mpi_options *options,
                                                      struct plugreg_mpi **mpi, char **why);

/**
 * Gives a handle on MPI, and starts MPI if nobody has.
 *
 * It binds MPI as plugreg_mpi_load(3) does, and duplicates the communicator so that its messages
 * cannot mix with the host's. A process may hold any number of handles.
 *
 * @param options see plugreg_mpi_options(3); may be NULL
 * @param mpi gets the handle, which is valid until plugreg_mpi_finalize(3)
 * @return PLUGREG_WRONG_LAUNCHER if the library cannot join the innermost launcher's job; a
 * communicator that the host has made is not checked for that. PLUGREG_INIT_FAILED if
 * MPI_Init_thread fails, PLUGREG_UNAVAILABLE if MPI has ended already, or a status of
 * plugreg_mpi_load(3).
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
 */
PLUGREG_INLINE enum plugreg_status plugreg_mpi_init(const struct plugreg_mpi_options *options,
                                                    struct plugreg_mpi **mpi, char **why)
{
    return plugreg_mpi_init_from(plugreg_here(), options, mpi, why);
}

/**
 * Frees a handle on MPI, even if the call fails.
 *
 * The last handle also finalizes MPI, if one of the handles initialised it. MPI cannot start again
 * after that. NULL is ignored.
 *
 * @return PLUGREG_COMMUNICATION for an error of MPI's.
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
 */
PLUGREG_API enum plugreg_status plugreg_mpi_finalize(struct plugreg_mpi *mpi, char **why);

/**
 * Gives this process's rank.
 *
 * @return The rank in the handle's communicator, from 0.
 * @threads Any thread. Does not call MPI, and never blocks.
 */
PLUGREG_API int plugreg_mpi_rank(const struct plugreg_mpi *mpi);

/**
 * Gives the number of ranks.
 *
 * @return The size of the handle's communicator.
 * @threads Any thread. Does not call MPI, and never blocks.
 */
PLUGREG_API int plugreg_mpi_size(const struct plugreg_mpi *mpi);

/**
 * Gives MPI's level of thread support.
 *
 * @return The plugreg_mpi_threads(3) in force, which may be below the one that was asked for.
 * @threads Any thread. Does not call MPI, and never blocks.
 */
PLUGREG_API enum plugreg_mpi_threads plugreg_mpi_thread_level(const struct plugreg_mpi *mpi);

/**
 * Gives an MPI_Comm to pass on to other code.
 *
 * It is the world or the host's own communicator, and never the handle's duplicate.
 *
 * @param size gets sizeof(MPI_Comm) in the MPI that is bound; may be NULL
 * @return The address of the MPI_Comm, which is valid as long as the handle.
 * @threads Any thread. Does not call MPI, and never blocks.
 */
PLUGREG_API void *plugreg_mpi_communicator(struct plugreg_mpi *mpi, size_t *size);

/**
 * Gives a handle's ranks as a group, for plugreg_group_agree and the like.
 *
 * @return The group, which is valid as long as the handle. Do not destroy it.
 * @threads Any thread. Does not call MPI, and never blocks.
 */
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

/**
 * Waits until every rank has called it.
 *
 * @return PLUGREG_COMMUNICATION for an error of MPI's, which does not abort the process.
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
 */
PLUGREG_INLINE enum plugreg_status plugreg_mpi_barrier(const struct plugreg_mpi *mpi, char **why)
{
    const struct plugreg_mpi_head_ *head = PLUGREG_MPI_HEAD_(mpi);
    return plugreg_mpi_check_("MPI_Barrier", head->barrier(head->duplicate), why);
}

/**
 * Sends bytes from one rank to all.
 *
 * @param data the bytes on rank `root`, and where they go on the others
 * @param size the same on every rank; it may be above INT_MAX
 * @return PLUGREG_COMMUNICATION for an error of MPI's, which does not abort the process.
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
 */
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

/**
 * Gathers the same number of bytes from each rank, on every rank.
 *
 * @param mine this rank's part. It is NULL on every rank if each has put its part in its place in
 * `all`.
 * @param all gets the parts, in order of rank
 * @param size the bytes in one part
 * @return PLUGREG_LIMIT if `size` is above INT_MAX. PLUGREG_COMMUNICATION for an error of MPI's,
 * which does not abort the process.
 * @threads Collective, on a thread that may call MPI. Blocks as MPI does.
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
