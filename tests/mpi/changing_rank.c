/*
 * One of several real ranks that swap from the plugin argv[1] to argv[2], and update a parameter.
 */
#include "tests/mpi/require.h"
#include "tests/mpi/transport.h"

#include <plugreg/agree.h>
#include <plugreg/mpi.h>

static void show(int rank, enum plugreg_status status, const struct plugreg_slot *slot)
{
    printf("%d: version %d, %d channels: %s\n", rank, transport_in(slot)->version(),
           (int)transport_in(slot)->channels(), status ? last_why : "done");
    fflush(stdout);
    free(last_why);
    last_why = NULL;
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
    struct plugreg_group *group = plugreg_mpi_group(mpi);
    int rank = plugreg_mpi_rank(mpi);

    REQUIRE_OK(plugreg_group_swap(group, slot, argv[1], &last_why));
    show(rank, plugreg_group_swap(group, slot, rank ? "/nowhere/lib.so" : argv[2], &last_why),
         slot);
    struct plugreg_assignment channels = {"NET_CHANNELS", rank ? "8" : "99"};
    show(rank, plugreg_group_update(group, registry, &channels, 1, &last_why), slot);
    channels.text = "8";
    REQUIRE_OK(plugreg_group_update(group, registry, &channels, 1, &last_why));
    REQUIRE_OK(plugreg_group_swap(group, slot, argv[2], &last_why));
    show(rank, plugreg_group_agree(group, registry, NULL, NULL, &last_why), slot);

    plugreg_destroy(registry);
    REQUIRE_OK(plugreg_mpi_finalize(mpi, &last_why));
    return 0;
}
