/* Begins and ends memberships, and keeps the registry's table of names in step with them. */
#include "registry/params/members.h"

#include "registry/params/params.h"

struct membership *membership_find(const struct plugreg *registry, const struct set *set)
{
    MEMBERSHIPS_EACH (membership, registry)
        if (membership->set == set)
            return membership;
    return NULL;
}

struct membership *membership_make(struct change *change, struct set *set)
{
    struct pool *pool = change_pool(change);
    struct entry *entry = pool_alloc(pool, set->spelling_count * sizeof *entry);
    struct membership *membership = pool_alloc(pool, sizeof *membership);
    if (!membership) {
        report_no_memory(&change->report);
        return NULL;
    }
    *membership = (struct membership){.set = set, .pool = pool, .entries = entry};
    for (struct param *param = set->params; param < set->params + set->count; param++)
        for (size_t i = 0; i < param->spelling_count; i++)
            *entry++ = (struct entry){param->spellings[i].name, param, NULL};
    return membership;
}

void membership_begin_locked(struct plugreg *registry, struct membership *membership)
{
    struct set *set = membership->set;
    /*
     * The set is a follower already after a rollback, or if its plugin is loaded again before it
     * was closed. The new membership then takes that one's place.
     */
    FOLLOWERS_EACH (follower, registry) {
        if (membership_of(follower)->set != set)
            continue;
        membership->retired = membership_of(follower)->retired;
        membership->library = membership_of(follower)->library;
        membership_retire_locked(membership_of(follower));
    }
    membership->registry = registry;
    membership->next_of_set = set->memberships;
    set->memberships = membership;
    PUBLISH(set->logging, registry);
    for (size_t i = 0; i < set->spelling_count; i++) {
        struct entry *entry = &membership->entries[i];
        entry->next = entry_find(registry, entry->name.text);
        if (entry->next)
            name_table_replace(&registry->params, &entry->next->name, &entry->name);
        else
            name_table_add(&registry->params, &entry->name);
    }
    list_append(&registry->sets, &membership->link);
}

static void remove_entry_locked(struct plugreg *registry, struct entry *entry)
{
    struct entry *newest = entry_find(registry, entry->name.text);
    struct entry *newer = newest;
    while (newest != entry && newer->next != entry)
        newer = newer->next;
    if (newest != entry)
        newer->next = entry->next;
    else if (entry->next)
        name_table_replace(&registry->params, &entry->name, &entry->next->name);
    else
        name_table_remove(&registry->params, &entry->name);
}

static void hide_locked(struct plugreg *registry, struct membership *membership)
{
    list_remove(&membership->link);
    for (size_t i = 0; i < membership->set->spelling_count; i++)
        remove_entry_locked(registry, &membership->entries[i]);
    registry->sets_left++;
}

void membership_end_locked(struct membership *membership)
{
    struct plugreg *registry = membership->registry;
    struct set *set = membership->set;
    if (!registry)
        return;
    membership->registry = NULL;
    if (membership->follows)
        list_remove(&membership->follower.link);
    else
        hide_locked(registry, membership);
    const struct membership *other = set->memberships;
    while (other && !other->registry)
        other = other->next_of_set;
    PUBLISH(set->logging, other ? other->registry : NULL);
    registry->sets_left++;
}

void membership_retire_locked(struct membership *membership)
{
    membership_end_locked(membership);
    struct membership **link = &membership->set->memberships;
    while (*link != membership)
        link = &(*link)->next_of_set;
    *link = membership->next_of_set;
    pool_retire_locked(membership->pool);
}

/* Once nothing keeps the set in the registry, makes it a follower, or ends its membership. */
static void settle_locked(struct membership *membership)
{
    struct plugreg *registry = membership->registry;
    if (membership->by_host || membership->plugins)
        return;
    if (!membership->retired) {
        membership_retire_locked(membership);
    } else if (!membership->follows) {
        hide_locked(registry, membership);
        membership->follows = true;
        list_push(&registry->followers, &membership->follower.link);
    }
}

enum plugreg_status plugreg_params_detach(struct plugreg *registry, struct plugreg_params *handle)
{
    const struct set *set = set_if_built(handle);
    if (!registry || !set)
        return PLUGREG_OK;
    writer_lock();
    struct membership *membership = membership_find(registry, set);
    if (membership) {
        PUBLISH(membership->by_host, false);
        settle_locked(membership);
    }
    writer_unlock();
    return set_wait_for_change(set);
}

void params_leave_locked(struct plugreg *registry, const struct plugreg_library *library,
                         bool is_first)
{
    MEMBERSHIPS_EACH (membership, registry) {
        if (!membership->plugins || membership->library != library)
            continue;
        membership->plugins--;
        membership->retired += is_first;
        settle_locked(membership);
    }
}

static bool release_locked(struct membership *membership, const struct plugreg_library *library)
{
    if (!membership->retired || membership->library != library)
        return false;
    membership->retired--;
    settle_locked(membership);
    return true;
}

bool params_release_unlocking(struct plugreg *registry, const struct plugreg_library *library)
{
    bool followed = false;
    FOLLOWERS_EACH (follower, registry)
        followed |= release_locked(membership_of(follower), library);
    MEMBERSHIPS_EACH (membership, registry)
        release_locked(membership, library);
    return !followed ||
           !gate_pass_locked(&registry->sets, PLUGREG_GATE_NESTS, "a change of parameters", NULL);
}

void params_close_locked(struct plugreg *registry)
{
    watches_stop_locked(registry);
    MEMBERSHIPS_EACH (membership, registry)
        membership_retire_locked(membership);
    FOLLOWERS_EACH (follower, registry)
        membership_retire_locked(membership_of(follower));
    name_table_clear(&registry->params, grace_free_locked);
    remembered_clear_locked(registry);
}

enum plugreg_status params_wait_for_changes_locked(const struct plugreg *registry, char **why)
{
    return gate_pass_locked(&registry->sets, PLUGREG_GATE_NESTS | PLUGREG_GATE_GIVES_UP,
                            "a change of parameters, or one of its listeners", why);
}

struct entry *entry_older(const struct entry *entry)
{
    writer_lock();
    struct entry *older = entry->next;
    writer_unlock();
    return older;
}
