/*
 * The stamp is a number that changes whenever the registry's plugins or values may have. So an
 * agreement can tell cheaply that nothing has changed since the last one.
 */
#include "registry/params/members.h"
#include "registry/process/environment.h"

#include <plugreg/adapter.h>

/* Which variables can matter, by a hash of their first two letters. A few others pass too. */
struct beginnings {
    bool any; /* no set reads the environment unless this is set */
    bool at[256];
};

static size_t beginning_of(const char *name)
{
    return ((unsigned char)name[0] * 31U + (unsigned char)name[1]) % 256;
}

static uint64_t mix(uint64_t stamp, uint64_t word)
{
    return name_fold(stamp ^ word, UINT64_C(0x9e3779b97f4a7c15)) + 1;
}

static void note_names_of(const struct set *set, struct beginnings *beginnings)
{
    beginnings->any = true;
    beginnings->at[beginning_of("HOME")] = true;
    if (set->prefix[0] && set->prefix[1])
        beginnings->at[beginning_of(set->prefix)] = true;
    else
        memset(beginnings->at, true, sizeof beginnings->at);
}

/* By content, since a string that was given to putenv may change in place. */
static uint64_t mix_environment(uint64_t stamp, const struct beginnings *beginnings)
{
    for (char *const *entry = process_environ(); entry && *entry; entry++)
        if (**entry && beginnings->at[beginning_of(*entry)])
            stamp = mix(stamp, name_hash_long(*entry, strlen(*entry)));
    return stamp;
}

uint64_t plugreg_stamp(const struct plugreg *registry)
{
    struct beginnings beginnings = {0};
    bool is_known = true;
    writer_lock();
    uint64_t stamp = mix(mix(0, registry->serial), registry->slot_changes);
    MEMBERSHIPS_EACH (membership, registry) {
        const struct set *set = membership->set;
        stamp = mix(mix(stamp, set->files->serial), set->value_changes);
        stamp = mix(stamp, (uintptr_t)membership->library + membership->by_host);
        if (set->frozen)
            continue;
        /* An unread parameter follows its sources, and these two may give anything next time. */
        is_known &= !set->files->may_pass && !(set->sources && set->sources->given.environment);
        note_names_of(set, &beginnings);
    }
    writer_unlock();
    return !is_known ? 0 : beginnings.any ? mix_environment(stamp, &beginnings) : stamp;
}
