/* A set whose prefix extends another's in the same registry, as a plugin's does, reads its files.
 */
#include "registry/params/members.h"

/* A plugin may also have just its host's prefix. */
bool set_extends(const struct set *set, bool is_plugins, const struct set *host, bool is_hosts)
{
    size_t length = strlen(host->prefix);
    return set != host && length && host->prefix[length - 1] == '_' &&
           set_has_prefix_of(host, set->prefix) &&
           (set->prefix[length] || (is_plugins && is_hosts));
}

static bool is_host_of(const struct membership *membership, const struct set *set, bool is_plugins)
{
    return set_extends(set, is_plugins, membership->set, FOLLOW(membership->by_host));
}

static const struct draft *find_draft(const struct change *change, const struct set *set)
{
    FOR_EACH (draft, change->drafts)
        if (draft->set == set)
            return draft;
    return NULL;
}

static size_t prefix_length(const struct files *files)
{
    return strlen(files->prefix);
}

static void insert(struct host_files *hosts, const struct files *files)
{
    size_t place = hosts->count++;
    for (; place && prefix_length(hosts->at[place - 1]) < prefix_length(files); place--)
        hosts->at[place] = hosts->at[place - 1];
    hosts->at[place] = files;
}

bool plan_host_files(struct change *change, struct draft *draft, const struct plugreg *registry,
                     bool is_plugins, const struct set *newcomer)
{
    size_t room = 1;
    MEMBERSHIPS_EACH (membership, registry)
        room++;
    struct host_files *hosts = change_alloc(change, sizeof *hosts + room * sizeof *hosts->at);
    if (!(draft->host_files = hosts))
        return false;
    draft->hosts_are_new = newcomer;
    if (newcomer)
        insert(hosts, draft_files(find_draft(change, newcomer)));
    MEMBERSHIPS_EACH (membership, registry) {
        if (hosts->count == room || !is_host_of(membership, draft->set, is_plugins))
            continue;
        const struct draft *theirs = find_draft(change, membership->set);
        insert(hosts, theirs ? draft_files(theirs) : FOLLOW(membership->set->files));
        draft->hosts_are_new |= theirs && theirs->files;
    }
    return draft->hosts_are_new;
}
