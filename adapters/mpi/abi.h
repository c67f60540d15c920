/* The MPI ABIs, and one library bound to its ABI. */
#ifndef ADAPTERS_MPI_ABI_H
#define ADAPTERS_MPI_ABI_H

#include <plugreg/library.h>
#include <plugreg/mpi.h>

/* The longest text that any ABI writes for a version or an error. */
#define ABI_TEXT_MAX 8192
/* Every MPI has it; serial stubs and profiling wrappers seldom do. */
#define ABI_IDENTITY_SYMBOL "MPI_Get_library_version"

enum abi_family {
    ABI_STANDARD,
    ABI_OPEN_MPI,
    ABI_MPICH,
    ABI_COUNT
};

enum abi_handle {
    HANDLE_WORLD,
    HANDLE_NULL_COMMUNICATOR,
    HANDLE_BYTE,
    HANDLE_ERRORS_RETURN,
    HANDLE_COUNT
};

struct abi {
    const char *name;
    const char *marker; /* a symbol that only this ABI has */
    size_t handle_size;
    struct {
        intptr_t value;
        const char *symbol; /* or the handle is this symbol's address */
    } handles[HANDLE_COUNT];
    intptr_t in_place;
    int thread_levels[PLUGREG_MPI_THREAD_MULTIPLE + 1];
};

extern const struct abi abis[ABI_COUNT];

/* A handle in memory, as MPI and the host lay it out. */
union native_handle {
    int narrow;
    intptr_t wide;
};

/* The calls beside the collectives in struct plugreg_mpi_head_. */
#define ABI_CALLS(X)                                                                          \
    X(init_thread, "MPI_Init_thread", (int *argc, char ***argv, int required, int *provided)) \
    X(initialized, "MPI_Initialized", (int *flag))                                            \
    X(query_thread, "MPI_Query_thread", (int *provided))                                      \
    X(finalize, "MPI_Finalize", (void))                                                       \
    X(finalized, "MPI_Finalized", (int *flag))                                                \
    X(library_version, ABI_IDENTITY_SYMBOL, (char *text, int *length))                        \
    X(error_string, "MPI_Error_string", (int code, char *text, int *length))                  \
    X(rank, "MPI_Comm_rank", (intptr_t, int *rank))                                           \
    X(size, "MPI_Comm_size", (intptr_t, int *size))                                           \
    X(is_inter, "MPI_Comm_test_inter", (intptr_t, int *flag))                                 \
    X(duplicate, "MPI_Comm_dup", (intptr_t, union native_handle *))                           \
    X(release, "MPI_Comm_free", (union native_handle *))                                      \
    X(set_errhandler, "MPI_Comm_set_errhandler", (intptr_t, intptr_t))

struct binding {
    struct plugreg_mpi_library about;
    struct plugreg_library *file;  /* open for good: an unmapped MPI leaves dangling handlers */
    struct plugreg_library *scope; /* where its symbols are looked up: the file, or the program */
    const struct abi *abi;
    intptr_t handles[HANDLE_COUNT];
    struct plugreg_mpi_head_ collectives; /* all but the duplicate */
#define CALL_MEMBER(member, symbol, parameters)       \
    int(*member) parameters; /* NOLINT(*-parentheses) \
                              */
    ABI_CALLS(CALL_MEMBER)
#undef CALL_MEMBER
    char version[];
};

/* Tells the ABI and looks everything up. It takes uses of its own of `file` and `scope`. */
enum plugreg_status binding_create(struct plugreg_library *file, struct plugreg_library *scope,
                                   const char *origin, struct binding **binding, char **why);
void binding_free(struct binding *binding);

intptr_t handle_read(const struct abi *abi, union native_handle native);
union native_handle handle_write(const struct abi *abi, intptr_t handle);

#endif
