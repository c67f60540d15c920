/*
 * A follower is the set of a plugin that is retired and not closed yet. Such a plugin may still
 * carry connections, so its set goes on getting changes, though lookups no longer find it.
 */
#include "registry/params/members.h"

#include <stdlib.h>

bool followers_declare(const struct plugreg *registry, const char *name)
{
    FOLLOWERS_EACH (follower, registry)
        if (set_declares(membership_of(follower)->set, name))
            return true;
    return false;
}

/* Takes back all that the plan would do to the set. Its new files are then freed with the plan. */
static void empty_draft(struct change *change, const struct set *set)
{
    struct draft *draft = change_find_draft(change, set);
    if (!draft)
        return;
    if (draft->files)
        change_disown(change, draft->files->pool);
    *draft = (struct draft){.next = draft->next,
                            .set = draft->set,
                            .version = draft->version,
                            .scopes_gone = draft->scopes_gone,
                            .last_edit = &draft->edits};
}

void follower_excuse(struct change *change, struct set *set)
{
    if (!change->report.status || change->report.status == PLUGREG_NO_MEMORY)
        return;
    char *why = NULL;
    report_finish(&change->report, &why);
    struct draft *draft = change_draft(change, set);
    if (draft)
        draft->refusal = pool_copy(change->scratch, why);
    free(why);
}

void plan_followers(struct change *change, const struct plugreg *registry,
                    void (*plan)(struct change *change, struct set *set, void *user), void *user)
{
    FOLLOWERS_EACH (follower, registry) {
        struct set *set = membership_of(follower)->set;
        if (change->report.status)
            return;
        plan(change, set, user);
        if (change->report.status)
            empty_draft(change, set);
        follower_excuse(change, set);
    }
}
