/* The slot that payload.c fills, and the two ways to swap it on all ranks. */
#ifndef BENCH_SUITES_MPI_PAYLOAD_H
#define BENCH_SUITES_MPI_PAYLOAD_H

#include <plugreg/agree.h>

static const struct plugreg_version payload_versions[] = {{"payload", 1}, {0}};
static const struct plugreg_slot_spec payload_spec = {
    .size = sizeof payload_spec, .name = "payload", .versions = payload_versions, .live = true};

static inline enum plugreg_status payload_swap(struct plugreg_group *group,
                                               struct plugreg_slot *slot, const char *path,
                                               bool by_broadcast, bool reads, char **why)
{
    return by_broadcast ? plugreg_group_broadcast_swap(group, slot, path, reads, why)
                        : plugreg_group_swap(group, slot, path, why);
}

#endif
