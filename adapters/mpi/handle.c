/* A host's handle on MPI: a communicator, our duplicate of it, and its ranks as a group. */
#include "adapters/mpi/choice.h"
#include "adapters/mpi/session.h"

#include <plugreg/agree.h>
#include <plugreg/log.h>

#include <stdlib.h>
#include <string.h>

struct plugreg_mpi {
    struct plugreg_mpi_head_ head;
    const struct binding *binding;
    struct plugreg_instance *session;
    union native_handle communicator;
    int rank, size;
    enum plugreg_mpi_threads threads;
    struct plugreg_group *group;
};

#define CALL(name, code) plugreg_mpi_check_(name, code, why)

enum plugreg_status plugreg_mpi_failed_(const char *call, int code, char **why)
{
    char text[ABI_TEXT_MAX + 1] = "";
    int length;
    choice_made()->error_string(code, text, &length);
    return plugreg_fail(why, PLUGREG_COMMUNICATION, "mpi: %s gave error %d: %s", call, code, text);
}

static enum plugreg_status gather_for_group(void *mpi, const void *mine, void *all, size_t size,
                                            char **why)
{
    return plugreg_mpi_allgather(mpi, mine, all, size, why);
}

static enum plugreg_status broadcast_for_group(void *mpi, void *data, size_t size, int root,
                                               char **why)
{
    return plugreg_mpi_broadcast(mpi, data, size, root, why);
}

static enum plugreg_status take_communicator(struct plugreg_mpi *mpi,
                                             const struct plugreg_mpi_options *options, char **why)
{
    const struct binding *binding = mpi->binding;
    const struct abi *abi = binding->abi;
    mpi->communicator = handle_write(abi, binding->handles[HANDLE_WORLD]);
    if (!options->communicator)
        return PLUGREG_OK;
    if (options->communicator_size != abi->handle_size)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "mpi: communicator_size is %zu, but an MPI_Comm of %s has %zu bytes; "
                            "was the host compiled for another MPI?",
                            options->communicator_size, binding->about.path, abi->handle_size);
    memcpy(&mpi->communicator, options->communicator, abi->handle_size);
    intptr_t handle = handle_read(abi, mpi->communicator);
    if (!handle || handle == binding->handles[HANDLE_NULL_COMMUNICATOR])
        return plugreg_fail(why, PLUGREG_INVALID, "mpi: the communicator is MPI_COMM_NULL or zero");
    return PLUGREG_OK;
}

static void read_thread_level(struct plugreg_mpi *mpi, enum plugreg_mpi_threads wanted)
{
    static const char *const names[] = {"", "SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE"};
    int provided = 0;
    mpi->binding->query_thread(&provided);
    mpi->threads = PLUGREG_MPI_THREAD_MULTIPLE;
    while (mpi->threads > PLUGREG_MPI_THREAD_SINGLE &&
           mpi->binding->abi->thread_levels[mpi->threads] > provided)
        mpi->threads--;
    if (mpi->threads < wanted)
        plugreg_log(NULL, PLUGREG_LOG_WARNING, "mpi", "asked for MPI_THREAD_%s, but %s gives %s",
                    names[wanted], mpi->binding->about.path, names[mpi->threads]);
}

/* All that can fail on one rank comes before the collective call, so that the rank can retry. */
static enum plugreg_status join_ranks(struct plugreg_mpi *mpi, char **why)
{
    const struct binding *binding = mpi->binding;
    intptr_t communicator = handle_read(binding->abi, mpi->communicator);
    int is_inter = 0;
    enum plugreg_status status =
        CALL("MPI_Comm_test_inter", binding->is_inter(communicator, &is_inter));
    if (!status && is_inter)
        status = plugreg_fail(why, PLUGREG_INVALID,
                              "mpi: the communicator is an intercommunicator; merge it first");
    if (!status)
        status = CALL("MPI_Comm_rank", binding->rank(communicator, &mpi->rank));
    if (!status)
        status = CALL("MPI_Comm_size", binding->size(communicator, &mpi->size));
    struct plugreg_group_spec spec = {sizeof spec, mpi->size, gather_for_group, mpi,
                                      broadcast_for_group};
    if (!status)
        status = plugreg_group_create(&spec, &mpi->group, why);
    union native_handle duplicate = {.wide = 0};
    if (!status)
        status = CALL("MPI_Comm_dup", binding->duplicate(communicator, &duplicate));
    if (status)
        return status;
    mpi->head = binding->collectives;
    mpi->head.duplicate = handle_read(binding->abi, duplicate);
    binding->set_errhandler(mpi->head.duplicate, binding->handles[HANDLE_ERRORS_RETURN]);
    return PLUGREG_OK;
}

static void free_handle(struct plugreg_mpi *mpi)
{
    plugreg_group_destroy(mpi->group);
    free(mpi);
}

enum plugreg_status plugreg_mpi_init_from(const void *caller,
                                          const struct plugreg_mpi_options *options,
                                          struct plugreg_mpi **mpi, char **why)
{
    if (mpi)
        *mpi = NULL;
    struct plugreg_mpi_options own;
    enum plugreg_status status = plugreg_options_copy(&own, sizeof own, options, why);
    if (status)
        return status;
    if (!mpi)
        return plugreg_fail(why, PLUGREG_INVALID, "mpi: there is no place for the handle");
    if ((unsigned)own.threads > PLUGREG_MPI_THREAD_MULTIPLE)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "mpi: the thread level %d is not a PLUGREG_MPI_THREAD_ constant",
                            (int)own.threads);
    struct plugreg_mpi *made = calloc(1, sizeof *made);
    if (!made)
        return plugreg_fail(why, PLUGREG_NO_MEMORY, "mpi: out of memory");
    struct request request = {caller, own.global, own.communicator != NULL};
    status = choice_make(request, &made->binding, why);
    if (!status)
        status = take_communicator(made, &own, why);
    if (!status)
        status =
            session_join(made->binding, &own, handle_read(made->binding->abi, made->communicator),
                         &made->session, why);
    if (!status) {
        status = join_ranks(made, why);
        /* After a failure on this rank alone, MPI_Finalize would wait for the others. */
        if (status)
            plugreg_instance_put(made->session, false, NULL);
    }
    if (status) {
        free_handle(made);
        return status;
    }
    read_thread_level(made, own.threads);
    *mpi = made;
    return PLUGREG_OK;
}

enum plugreg_status plugreg_mpi_finalize(struct plugreg_mpi *mpi, char **why)
{
    if (!mpi)
        return PLUGREG_OK;
    const struct binding *binding = mpi->binding;
    union native_handle duplicate = handle_write(binding->abi, mpi->head.duplicate);
    struct plugreg_instance *session = mpi->session;
    free_handle(mpi);
    /* The host may have finalized MPI already, which freed the duplicate. */
    enum plugreg_status freed =
        session_is_over(binding) ? PLUGREG_OK : CALL("MPI_Comm_free", binding->release(&duplicate));
    enum plugreg_status left = plugreg_instance_put(session, true, freed ? NULL : why);
    return freed ? freed : left;
}

int plugreg_mpi_rank(const struct plugreg_mpi *mpi)
{
    return mpi->rank;
}

int plugreg_mpi_size(const struct plugreg_mpi *mpi)
{
    return mpi->size;
}

enum plugreg_mpi_threads plugreg_mpi_thread_level(const struct plugreg_mpi *mpi)
{
    return mpi->threads;
}

void *plugreg_mpi_communicator(struct plugreg_mpi *mpi, size_t *size)
{
    if (size)
        *size = mpi->binding->abi->handle_size;
    return &mpi->communicator;
}

struct plugreg_group *plugreg_mpi_group(struct plugreg_mpi *mpi)
{
    return mpi->group;
}
