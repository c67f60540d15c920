/* One rank, built with no MPI. It checks each collective; words on its command line vary it. */
#include "tests/mpi/require.h"

#include <plugreg/library.h>
#include <plugreg/mpi.h>

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

static char **words;

static bool has(const char *word)
{
    for (char **next = words; *next; next++)
        if (!strcmp(*next, word))
            return true;
    return false;
}

/* With `hide`, the machine has no MPI but what LD_LIBRARY_PATH holds. */
enum plugreg_status plugreg_library_open_from(const void *caller, const char *name, unsigned flags,
                                              struct plugreg_library **library, char **why)
{
    char path[4096];
    if (has("hide") && !strncmp(name, "libmpi", 6)) {
        const char *folder = getenv("LD_LIBRARY_PATH");
        snprintf(path, sizeof path, "%s/%s", folder ? folder : "/nowhere", name);
        name = path;
    }
    __typeof__(plugreg_library_open_from) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "plugreg_library_open_from");
    return real(caller, name, flags, library, why);
}

static int is_mock(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size, (void)user;
    return strstr(object->dlpi_name, "mock_mpi") != NULL;
}

static void say_if_mapped(void)
{
    if (has("mapped"))
        puts(dl_iterate_phdr(is_mock, NULL) ? "still mapped" : "not mapped");
    if (has("scope"))
        puts(dlsym(RTLD_DEFAULT, "MPI_Init") ? "one is global" : "none is global");
}

/* HOST_LOADS and HOST_STARTS name libraries that the host opens itself, as Python would. */
static void *open_as_host(const char *variable)
{
    const char *path = getenv(variable);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    REQUIRE(!path || library);
    return library;
}

static void check_collectives(struct plugreg_mpi *mpi)
{
    int rank = plugreg_mpi_rank(mpi), size = plugreg_mpi_size(mpi);
    int secret = rank == size - 1 ? 42 : 0, all[8] = {0}, in_place[8] = {0};
    in_place[rank] = rank + 100;
    REQUIRE_OK(plugreg_mpi_broadcast(mpi, &secret, sizeof secret, size - 1, &last_why));
    REQUIRE_OK(plugreg_mpi_allgather(mpi, &in_place[rank], all, sizeof *all, &last_why));
    REQUIRE_OK(plugreg_mpi_allgather(mpi, NULL, in_place, sizeof *all, &last_why));
    REQUIRE_OK(plugreg_mpi_barrier(mpi, &last_why));
    REQUIRE(secret == 42);
    for (int i = 0; i < size; i++)
        REQUIRE(all[i] == i + 100 && in_place[i] == i + 100);
    if (has("bad-root"))
        REQUIRE(plugreg_mpi_broadcast(mpi, &secret, 1, size, NULL) == PLUGREG_COMMUNICATION);
}

static void send_huge(struct plugreg_mpi *mpi)
{
    size_t size = (size_t)INT_MAX + 5;
    void *data = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(data != MAP_FAILED);
    REQUIRE_OK(plugreg_mpi_broadcast(mpi, data, size, 0, &last_why));
    REQUIRE_OK(plugreg_mpi_allgather(mpi, NULL, data, INT_MAX, &last_why));
    REQUIRE_OK(plugreg_mpi_allgather(mpi, NULL, data, (size_t)INT_MAX + 1, &last_why));
}

int main(int argc, char **argv)
{
    words = argv + 1;
    atexit(say_if_mapped);
    open_as_host("HOST_LOADS");
    void *started = open_as_host("HOST_STARTS");
    if (started) {
        int (*init_thread)(int *, char ***, int, int *), provided;
        *(void **)&init_thread = dlsym(started, "MPI_Init_thread");
        init_thread(NULL, NULL, 0, &provided);
    }

    int communicator = has("null") ? 0x04000000 : has("self") ? 0x44000001 : 0x44000000;
    struct plugreg_mpi_options options = {
        .size = sizeof options,
        .argc = &argc,
        .argv = &argv,
        .threads = has("serialized") ? PLUGREG_MPI_THREAD_SERIALIZED : PLUGREG_MPI_THREAD_DEFAULT,
        .communicator = has("communicator") ? &communicator : NULL,
        .communicator_size = sizeof communicator,
        .global = has("global"),
        .ignore_launcher = has("ignore-launcher"),
    };
    static struct plugreg_mpi *mpi, *second;
    const struct plugreg_mpi_library *library;
    REQUIRE_OK(plugreg_mpi_init(&options, &mpi, &last_why));
    REQUIRE_OK(plugreg_mpi_load(false, &library, &last_why));
    printf("rank %d of %d, %s ABI, level %d, %s, %s (%s), %s\n", plugreg_mpi_rank(mpi),
           plugreg_mpi_size(mpi), library->abi, plugreg_mpi_thread_level(mpi), library->origin,
           library->path, library->version,
           dlsym(RTLD_DEFAULT, "MPI_Barrier") ? "global" : "local");
    if (has("twice")) {
        REQUIRE_OK(plugreg_mpi_init(NULL, &second, &last_why));
        REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
        mpi = second;
    }
    if (has("huge"))
        send_huge(mpi);
    if (!has("no-collectives"))
        check_collectives(mpi);
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
    if (has("again"))
        REQUIRE_OK(plugreg_mpi_init(NULL, &mpi, &last_why));
    return 0;
}
