/* The changes that all ranks make or none does. */
#include "adapters/mpi/ranks/delivery.h"
#include "adapters/mpi/ranks/verdict.h"

#include <plugreg/adapter.h>

#include <stdlib.h>
#include <unistd.h>

/*
 * `prepared` has the status of this rank's prepare. The vote after the commit is also a barrier: no
 * rank goes on while another has the old state.
 */
static enum plugreg_status commit_together(struct plugreg_group *group, struct plugreg_slot *slot,
                                           struct plugreg_plugin *plugin, struct facts *prepared,
                                           char **why)
{
    struct facts committed = {0};
    if (!prepared->status)
        facts_add_plugin(prepared, slot, plugin);
    enum plugreg_status status = verdict_reach(group, MOTION_SWAP, prepared, NULL, why);
    if (status) {
        plugreg_slot_discard(plugin);
        return status;
    }
    if (plugin)
        committed.status = plugreg_slot_commit(slot, plugin, &committed.why);
    return verdict_reach(group, MOTION_COMMITTED, &committed, NULL, why);
}

enum plugreg_status plugreg_group_swap(struct plugreg_group *group, struct plugreg_slot *slot,
                                       const char *name, char **why)
{
    struct facts prepared = {0};
    struct plugreg_plugin *plugin = NULL;
    prepared.status = slot ? plugreg_slot_prepare(slot, name, &plugin, &prepared.why)
                           : plugreg_fail(&prepared.why, PLUGREG_INVALID, "the slot is NULL");
    return commit_together(group, slot, plugin, &prepared, why);
}

enum plugreg_status plugreg_group_broadcast_swap(struct plugreg_group *group,
                                                 struct plugreg_slot *slot, const char *name,
                                                 bool reads, char **why)
{
    struct facts prepared = {0};
    struct plugreg_plugin *plugin = NULL;
    int parcel = -1;
    enum plugreg_status status = delivery_make(group, slot, name, reads, &parcel, why);
    if (!status)
        prepared.status = plugreg_slot_prepare_parcel(slot, parcel, &plugin, &prepared.why);
    if (parcel >= 0)
        close(parcel);
    return status ? status : commit_together(group, slot, plugin, &prepared, why);
}

/*
 * A reset differs from an update to the same value: the registry forgets the name, so the ranks
 * would part at the next reload or swap. That holds also while no attached set has the name.
 */
static void add_assignment(struct facts *facts, struct plugreg_assignment given,
                           struct plugreg_preview next)
{
    char *reset = NULL;
    if (!given.text && !next.per_host &&
        asprintf(&reset, "reset%s%s", next.text ? " to " : "", next.text ? next.text : "") < 0) {
        facts->status = PLUGREG_NO_MEMORY;
        return;
    }
    facts_add(facts, "parameter", NULL, next.name ? next.name : given.name,
              next.per_host ? "per host"
              : reset       ? reset
              : next.name   ? next.text
                            : given.text);
    free(reset);
}

/* One value can lead to different builds, as where a node has an older file. */
static void add_plugin(void *facts, const struct plugreg_slot *slot,
                       const struct plugreg_plugin *plugin)
{
    facts_add_plugin(facts, slot, plugin);
}

enum plugreg_status plugreg_group_update(struct plugreg_group *group, struct plugreg *registry,
                                         const struct plugreg_assignment *assignments, size_t count,
                                         char **why)
{
    struct facts prepared = {0}, committed = {0};
    struct plugreg_update *update = NULL;
    prepared.status =
        registry ? plugreg_params_prepare(registry, assignments, count, &update, &prepared.why)
                 : plugreg_fail(&prepared.why, PLUGREG_INVALID, "the registry is NULL");
    for (size_t i = 0; !prepared.status && i < count; i++)
        add_assignment(&prepared, assignments[i], plugreg_params_preview(update)[i]);
    if (update)
        plugreg_params_preview_plugins(update, add_plugin, &prepared);
    enum plugreg_status status = verdict_reach(group, MOTION_UPDATE, &prepared, NULL, why);
    if (status) {
        plugreg_params_discard(update);
        return status;
    }
    committed.status = plugreg_params_commit(update, &committed.why);
    return verdict_reach(group, MOTION_COMMITTED, &committed, NULL, why);
}
