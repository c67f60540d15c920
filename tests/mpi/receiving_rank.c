/*
 * One of several real ranks that swap to the plugin argv[2]: by a broadcast from rank 1, or with
 * "each" in argv[1] as each finds it. With "short", rank 2 may write no file of that size.
 */
#include "tests/mpi/require.h"
#include "tests/mpi/transport.h"

#include <plugreg/agree.h>
#include <plugreg/mpi.h>

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned long inode_of_copy(const struct transport *transport)
{
    Dl_info info;
    struct stat file;
    REQUIRE(dladdr(__extension__(void *) transport->version, &info));
    return stat(info.dli_fname, &file) ? 0 : file.st_ino;
}

int main(int argc, char **argv)
{
    struct plugreg_mpi *mpi;
    struct plugreg *registry;
    struct plugreg_slot *slot;
    REQUIRE(argc == 3);
    REQUIRE_OK(plugreg_mpi_init(NULL, &mpi, &last_why));
    REQUIRE_OK(plugreg_create(NULL, &registry, &last_why));
    REQUIRE_OK(plugreg_slot_create(registry, &transport_spec, &slot, &last_why));
    REQUIRE_OK(plugreg_slot_watch(slot, &last_why));
    struct plugreg_group *group = plugreg_mpi_group(mpi);
    int rank = plugreg_mpi_rank(mpi);
    if (!strcmp(argv[1], "short") && rank == 2)
        REQUIRE(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){65536, 65536}));

    enum plugreg_status status =
        strcmp(argv[1], "each") != 0
            ? plugreg_group_broadcast_swap(group, slot, argv[2], rank == 1, &last_why)
            : plugreg_group_swap(group, slot, argv[2], &last_why);
    if (status) {
        printf("rank %d: %s: %s\n", rank, plugreg_status_name(status), last_why);
    } else {
        REQUIRE_OK(plugreg_group_agree(group, registry, NULL, NULL, &last_why));
        printf("rank %d: version %d, inode %lu, process %d\n", rank, transport_in(slot)->version(),
               inode_of_copy(transport_in(slot)), getpid());
    }
    fflush(stdout);
    free(last_why);
    last_why = NULL;
    plugreg_destroy(registry);
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
    return 0;
}
