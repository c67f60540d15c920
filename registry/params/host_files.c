/*
 * A set whose prefix extends that of another in its registry also reads that one's settings files.
 * So a plugin with NCCL_IB_ finds its names in the files of its host, which has NCCL_.
 */
#include "registry/params/callees.h"
#include "registry/params/members.h"

/* An equal prefix counts too, if `set` came with a plugin and the host attached `host`. */
bool set_extends(const struct set *set, bool by_plugin, const struct set *host, bool by_host)
{
    size_t length = strlen(host->prefix);
    return set != host && length && host->prefix[length - 1] == '_' &&
           set_has_prefix_of(host, set->prefix) && (set->prefix[length] || (by_plugin && by_host));
}

static bool is_host_of(const struct membership *membership, const struct set *set, bool by_plugin)
{
    return set_extends(set, by_plugin, membership->set, FOLLOW(membership->by_host));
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

static size_t count_hosts(const struct plugreg *registry, const struct set *set, bool by_plugin)
{
    size_t count = 0;
    MEMBERSHIPS_EACH (membership, registry)
        count += is_host_of(membership, set, by_plugin);
    return count;
}

/* `change` is NULL outside a plan. False if memory ran out. */
static bool insert_hosts(struct host_files *hosts, size_t room, struct callees *callees,
                         const struct set *set, bool by_plugin, const struct change *change)
{
    MEMBERSHIPS_EACH (membership, callees->registry) {
        if (hosts->count == room)
            break;
        if (!is_host_of(membership, set, by_plugin) || !callees_may_ask(callees, membership->set))
            continue;
        const struct draft *theirs = change ? change_find_draft(change, membership->set) : NULL;
        const struct files *files = theirs ? draft_files(theirs) : files_current(membership->set);
        if (!files)
            return false;
        insert(hosts, files);
        hosts->are_new |= theirs && theirs->files;
    }
    return true;
}

bool plan_host_files(struct change *change, struct draft *draft, const struct plugreg *registry,
                     bool by_plugin, const struct set *newcomer)
{
    size_t room = (newcomer != NULL) + count_hosts(registry, draft->set, by_plugin);
    struct host_files *hosts = change_alloc(change, sizeof *hosts + room * sizeof *hosts->at);
    if (!(draft->host_files = hosts))
        return false;
    hosts->are_new = newcomer;
    if (newcomer)
        insert(hosts, draft_files(change_find_draft(change, newcomer)));
    if (!insert_hosts(hosts, room, change->callees, draft->set, by_plugin, change))
        return report_no_memory(&change->report);
    return hosts->are_new;
}

bool host_files_current(struct pool *pool, const struct set *set, const struct host_files **result)
{
    const struct plugreg *registry = FOLLOW(set->logging);
    const struct membership *own = registry ? membership_find(registry, set) : NULL;
    bool by_plugin = own && !FOLLOW(own->by_host);
    size_t room = own ? count_hosts(registry, set, by_plugin) : 0;
    struct host_files *hosts =
        room ? pool_alloc(pool, sizeof *hosts + room * sizeof *hosts->at) : NULL;
    *result = hosts;
    struct callees callees = {.registry = registry};
    bool is_whole = hosts ? insert_hosts(hosts, room, &callees, set, by_plugin, NULL) : !room;
    callees_release(&callees);
    return is_whole;
}
