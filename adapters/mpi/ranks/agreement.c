/*
 * Compares the ranks' registries. Gathering a rank's facts takes a hundred times as long as the
 * vote, so their fingerprint is remembered for as long as the registry's stamp stays the same.
 */
#include "adapters/mpi/ranks/verdict.h"

#include <plugreg/adapter.h>

/* For all groups, since each new communicator has its own. Under plugreg_lock. */
static struct memo {
    uint64_t stamp, fingerprint;
} memos[16];

static struct memo *memo_for(uint64_t stamp)
{
    return &memos[stamp % (sizeof memos / sizeof *memos)];
}

static uint64_t stamp_of(const struct plugreg *registry, const char *const *per_host)
{
    uint64_t stamp = registry ? plugreg_stamp(registry) : 0;
    for (; stamp && per_host && *per_host; per_host++)
        stamp = facts_hash_text(*per_host, stamp);
    return stamp;
}

static bool recall(uint64_t stamp, uint64_t *fingerprint)
{
    plugreg_lock();
    struct memo memo = *memo_for(stamp);
    plugreg_unlock();
    *fingerprint = memo.fingerprint;
    return stamp && memo.stamp == stamp;
}

static uint64_t gather_facts(struct facts *facts, struct plugreg *registry,
                             const char *const *per_host, uint64_t stamp)
{
    if (registry)
        facts_add_registry(facts, registry, per_host);
    else
        facts->status = plugreg_fail(&facts->why, PLUGREG_INVALID, "the registry is NULL");
    facts_seal(facts);
    struct memo memo = {stamp, facts_fingerprint(facts, 0, facts->count)};
    if (stamp && !facts->status && stamp_of(registry, per_host) == stamp) {
        plugreg_lock();
        *memo_for(stamp) = memo;
        plugreg_unlock();
    }
    return memo.fingerprint;
}

enum plugreg_status plugreg_group_agree(struct plugreg_group *group, struct plugreg *registry,
                                        const char *const *per_host, struct plugreg_report **report,
                                        char **why)
{
    struct facts facts = {0};
    if (report)
        *report = NULL;
    uint64_t stamp = stamp_of(registry, per_host), fingerprint;
    bool is_recalled = recall(stamp, &fingerprint), is_same = false;
    if (!is_recalled)
        fingerprint = gather_facts(&facts, registry, per_host, stamp);
    enum plugreg_status status =
        verdict_poll(group, MOTION_AGREE, &facts, fingerprint, &is_same, why);
    /* To name the differences every rank needs its facts, which may fail or have changed by now. */
    if (!status && !is_same && is_recalled)
        gather_facts(&facts, registry, per_host, 0);
    if (!status && !is_same)
        return verdict_reach(group, MOTION_AGREE, &facts, report, why);
    facts_free(&facts);
    return status;
}
