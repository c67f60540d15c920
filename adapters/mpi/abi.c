#include "adapters/mpi/abi.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which a library is tested. Each `thread_levels` begins with our default. */
const struct abi abis[ABI_COUNT] = {
    [ABI_STANDARD] =
        {
            .name = "MPI 5 standard",
            .marker = "MPI_Abi_get_version",
            .handle_size = sizeof(void *),
            .handles = {{.value = 0x101}, {.value = 0x100}, {.value = 0x247}, {.value = 0x143}},
            .in_place = 1,
            .thread_levels = {4096, 0, 1024, 2048, 4096},
        },
    [ABI_OPEN_MPI] =
        {
            .name = "Open MPI",
            .marker = "ompi_mpi_comm_self",
            .handle_size = sizeof(void *),
            .handles = {{.symbol = "ompi_mpi_comm_world"},
                        {.symbol = "ompi_mpi_comm_null"},
                        {.symbol = "ompi_mpi_byte"},
                        {.symbol = "ompi_mpi_errors_return"}},
            .in_place = 1,
            .thread_levels = {3, 0, 1, 2, 3},
        },
    [ABI_MPICH] =
        {
            .name = "MPICH",
            .marker = "MPIR_Dup_fn", /* what its mpi.h defines MPI_DUP_FN as */
            .handle_size = sizeof(int),
            .handles = {{.value = 0x44000000},
                        {.value = 0x04000000},
                        {.value = 0x4c00010d},
                        {.value = 0x54000001}},
            .in_place = -1,
            .thread_levels = {3, 0, 1, 2, 3},
        },
};

static const struct {
    const char *symbol;
    size_t offset;
} calls[] = {{"MPI_Barrier", offsetof(struct binding, collectives.barrier)},
             {"MPI_Bcast", offsetof(struct binding, collectives.broadcast)},
             {"MPI_Allgather", offsetof(struct binding, collectives.allgather)},
#define CALL_ROW(member, symbol, parameters) {symbol, offsetof(struct binding, member)},
             ABI_CALLS(CALL_ROW)
#undef CALL_ROW
};

static enum plugreg_status require(const struct binding *binding, const char *symbol, void *target,
                                   char **why)
{
    void *address = plugreg_library_symbol(binding->scope, symbol);
    if (!address)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL,
                            "%s has no %s, so it is not a complete library of MPI 3 or later",
                            binding->about.path, symbol);
    memcpy(target, &address, sizeof address);
    return PLUGREG_OK;
}

/* MPICH 5's native library has this call too, and answers -1. */
static int standard_major(void *abi_get_version)
{
    int major = -1, minor = -1;
    (__extension__(int (*)(int *, int *)) abi_get_version)(&major, &minor);
    return major;
}

/* A soname proves nothing, and a guess would crash the host. */
static enum plugreg_status identify(struct binding *binding, const char *version, char **why)
{
    for (enum abi_family family = 0; family < ABI_COUNT; family++) {
        void *marker = plugreg_library_symbol(binding->scope, abis[family].marker);
        int major = marker && family == ABI_STANDARD ? standard_major(marker) : 1;
        if (major > 1)
            return plugreg_fail(why, PLUGREG_WRONG_VERSION,
                                "%s (%s) has version %d of the standard ABI; only 1 is known",
                                binding->about.path, version, major);
        if (marker && major == 1) {
            binding->abi = &abis[family];
            return PLUGREG_OK;
        }
    }
    return plugreg_fail(why, PLUGREG_WRONG_VERSION,
                        "%s (%s) has neither Open MPI's ABI, MPICH's nor the standard one",
                        binding->about.path, version);
}

/* Keeps the first line, with each run of blanks as one space. */
static void read_version(const struct binding *binding, char *text)
{
    int length;
    binding->library_version(text, &length);
    char *end = text;
    for (const char *next = text; *next && *next != '\n'; next++) {
        if (*next != ' ' && *next != '\t')
            *end++ = *next;
        else if (end > text && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
}

/* Up to 2021.17, Intel's libmpi_abi follows a draft, in which our number is MPI_ERRORS_ABORT. */
static void correct_for_draft(struct binding *binding, const char *version)
{
    static const char intel[] = "Intel(R) MPI Library 2021.";
    if (binding->abi == &abis[ABI_STANDARD] && !strncmp(version, intel, strlen(intel)) &&
        strtol(version + strlen(intel), NULL, 10) <= 17)
        binding->handles[HANDLE_ERRORS_RETURN] = 0x142;
}

static enum plugreg_status look_up(struct binding *binding, char *version, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    for (size_t i = 0; !status && i < sizeof calls / sizeof *calls; i++)
        status = require(binding, calls[i].symbol, (char *)binding + calls[i].offset, why);
    if (status)
        return status;
    read_version(binding, version);
    status = identify(binding, version, why);
    for (size_t i = 0; !status && i < HANDLE_COUNT; i++) {
        binding->handles[i] = binding->abi->handles[i].value;
        if (binding->abi->handles[i].symbol)
            status = require(binding, binding->abi->handles[i].symbol, &binding->handles[i], why);
    }
    correct_for_draft(binding, version);
    return status;
}

enum plugreg_status binding_create(struct plugreg_library *file, struct plugreg_library *scope,
                                   const char *origin, struct binding **binding, char **why)
{
    char version[ABI_TEXT_MAX + 1] = "";
    struct binding found = {
        .about = {.path = plugreg_library_describe(file).path, .origin = origin},
        .file = file,
        .scope = scope};
    enum plugreg_status status = look_up(&found, version, why);
    if (status)
        return status;
    size_t version_size = strlen(version) + 1;
    struct binding *made = malloc(sizeof *made + version_size);
    if (!made)
        return plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory");
    *made = found;
    made->about.abi = made->abi->name;
    made->about.version = memcpy(made->version, version, version_size);
    made->collectives.byte = made->handles[HANDLE_BYTE];
    made->collectives.in_place = (const void *)made->abi->in_place;
    plugreg_library_retain(file);
    plugreg_library_retain(scope);
    *binding = made;
    return PLUGREG_OK;
}

void binding_free(struct binding *binding)
{
    if (!binding)
        return;
    plugreg_library_close(binding->scope);
    plugreg_library_close(binding->file);
    free(binding);
}

/* Widened with its sign, as the calling conventions that widen an int expect. */
intptr_t handle_read(const struct abi *abi, union native_handle native)
{
    return abi->handle_size == sizeof native.wide ? native.wide : native.narrow;
}

union native_handle handle_write(const struct abi *abi, intptr_t handle)
{
    union native_handle native = {.wide = handle};
    if (abi->handle_size != sizeof native.wide)
        native.narrow = (int)handle;
    return native;
}
