#include "adapters/mpi/ranks/delivery.h"

#include "adapters/mpi/ranks/verdict.h"

#include <plugreg/adapter.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <inttypes.h>
#include <stdlib.h>

struct delivery {
    struct plugreg_group *group;
    struct plugreg_slot *slot;
    bool reads;
    int *parcel;
    void *piece; /* with this, a rank can take part in every broadcast even if it keeps nothing */
    uint64_t size;
    int reader;
};

static enum plugreg_status get_ready(struct delivery *delivery, const char *name, char **why)
{
    if (!delivery->slot)
        return plugreg_fail(why, PLUGREG_INVALID, "the slot is NULL");
    if (!delivery->group || !delivery->group->spec.broadcast)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "the group has no broadcast; give it one, or use plugreg_group_swap");
    if (!(delivery->piece = malloc(PLUGREG_GROUP_PIECE_MAX)))
        return plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory");
    if (!delivery->reads)
        return PLUGREG_OK;
    enum plugreg_status status = plugreg_slot_pack(delivery->slot, name, delivery->parcel, why);
    return status ? status : plugreg_parcel_size(*delivery->parcel, &delivery->size, why);
}

/* A parcel is never empty, so the sizes also tell who reads. */
static enum plugreg_status find_reader(struct delivery *delivery, char **why)
{
    struct plugreg_group *group = delivery->group;
    enum plugreg_status status = group_gather(group, &delivery->size, sizeof delivery->size, why);
    const uint64_t *sizes = group->all;
    size_t readers = 0;
    for (size_t rank = 0; !status && rank < group->ranks; rank++) {
        if (sizes[rank]) {
            readers++;
            delivery->reader = (int)rank;
            delivery->size = sizes[rank];
        }
    }
    if (status || readers == 1)
        return status;
    return plugreg_fail(why, PLUGREG_INVALID,
                        "no rank swapped: one rank must read the plugin, but %zu do", readers);
}

/* A failure of this rank's own goes into `arrived`, and the broadcasts go on. */
static enum plugreg_status pass_pieces(const struct delivery *delivery, struct facts *arrived,
                                       char **why)
{
    void *piece = delivery->piece;
    uint64_t hash = 0;
    if (!delivery->reads)
        arrived->status = plugreg_parcel_create(delivery->size, delivery->parcel, &arrived->why);
    for (uint64_t offset = 0; offset < delivery->size; offset += PLUGREG_GROUP_PIECE_MAX) {
        uint64_t left = delivery->size - offset;
        size_t size = left < PLUGREG_GROUP_PIECE_MAX ? (size_t)left : PLUGREG_GROUP_PIECE_MAX;
        if (delivery->reads && !arrived->status)
            arrived->status =
                plugreg_parcel_read(*delivery->parcel, offset, piece, size, &arrived->why);
        if (delivery->reads && arrived->status)
            memset(piece, 0, size);
        /* The reader hashes first, in case a faulty broadcast writes to its piece as well. */
        if (delivery->reads)
            hash = XXH3_64bits_withSeed(piece, size, hash);
        enum plugreg_status status =
            group_broadcast(delivery->group, piece, size, delivery->reader, why);
        if (status)
            return status;
        if (delivery->reads || arrived->status)
            continue;
        hash = XXH3_64bits_withSeed(piece, size, hash);
        arrived->status =
            plugreg_parcel_write(*delivery->parcel, offset, piece, size, &arrived->why);
    }
    char text[sizeof "content " + 16];
    snprintf(text, sizeof text, "content %016" PRIx64, hash);
    facts_add(arrived, "broadcast", NULL, plugreg_slot_name(delivery->slot), text);
    return PLUGREG_OK;
}

/* The last vote comes before any rank runs the bytes, so a broadcast's fault is not executed. */
enum plugreg_status delivery_make(struct plugreg_group *group, struct plugreg_slot *slot,
                                  const char *name, bool reads, int *parcel, char **why)
{
    struct delivery delivery = {.group = group, .slot = slot, .reads = reads};
    delivery.parcel = parcel;
    struct facts ready = {0}, arrived = {0};
    ready.status = get_ready(&delivery, name, &ready.why);
    if (!ready.status)
        facts_add(&ready, "broadcast", NULL, "slot", plugreg_slot_name(slot));
    enum plugreg_status status = verdict_reach(group, MOTION_BROADCAST, &ready, NULL, why);
    if (!status)
        status = find_reader(&delivery, why);
    if (!status && delivery.piece) /* a rank without one has voted against */
        status = pass_pieces(&delivery, &arrived, why);
    free(delivery.piece);
    if (!status)
        return verdict_reach(group, MOTION_BROADCAST, &arrived, NULL, why);
    facts_free(&arrived);
    return status;
}
