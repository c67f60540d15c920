/* Notes the libraries that a change may call into, and holds each of them once. */
#include "registry/params/callees.h"
#include "registry/base/array.h"
#include "registry/loading/library.h"
#include "registry/params/members.h"

static bool needs_holding(const struct callees *callees, struct host host)
{
    return host.identity && callees->registry && !hosts_include(&callees->registry->hosts, host) &&
           !(callees->library && library_contains(callees->library, host.address));
}

/* NULL if memory ran out. */
static struct callee *find_or_add(struct callees *callees, struct host host)
{
    for (size_t i = 0; i < callees->count; i++)
        if (callees->at[i].hold.host.identity == host.identity)
            return &callees->at[i];
    struct callee *at = array_with_room(callees->at, callees->count, sizeof *at);
    if (!at)
        return NULL;
    callees->at = at;
    at[callees->count] = (struct callee){.hold.host = host};
    return &at[callees->count++];
}

static bool note(struct callees *callees, struct host host)
{
    return !needs_holding(callees, host) || find_or_add(callees, host);
}

static struct host host_of_sources(const struct set *set)
{
    const struct sources *sources = FOLLOW(set->sources);
    return sources ? sources->host : (struct host){0};
}

static bool note_set(struct set *set, void *callees)
{
    bool is_whole = note(callees, set->host) && note(callees, host_of_sources(set));
    LIST_EACH (struct listener, listener, &set->listeners)
        is_whole &= note(callees, listener->host);
    return is_whole;
}

enum plugreg_status callees_hold_all(struct callees *callees, const struct planner *planner,
                                     char **why)
{
    if (!planner->registry)
        return PLUGREG_OK;
    size_t held = callees->count;
    struct plugreg_guard guard = plugreg_read_begin();
    bool is_whole = planner_visit_sets(planner, note_set, callees);
    /* An attach also looks at other sets' files, which may call their environment callbacks. */
    if (planner->set || planner->library)
        MEMBERSHIPS_EACH (membership, planner->registry)
            is_whole &= note(callees, host_of_sources(membership->set));
    plugreg_read_end(guard);
    for (; held < callees->count; held++)
        callees->at[held].is_present =
            host_hold(&callees->at[held].hold, callees->at[held].hold.host);
    return is_whole ? PLUGREG_OK : fail_no_memory(why);
}

bool callees_may_call(struct callees *callees, struct host host)
{
    size_t known = callees->count;
    struct callee *callee = needs_holding(callees, host) ? find_or_add(callees, host) : NULL;
    if (callee && callees->count > known)
        callee->is_present = host_hold(&callee->hold, host);
    return !callee || callee->is_present;
}

bool callees_may_ask(struct callees *callees, const struct set *set)
{
    return callees_may_call(callees, host_of_sources(set));
}

void callees_release(const struct callees *callees)
{
    for (size_t i = callees->count; i--;)
        host_release(&callees->at[i].hold);
    free(callees->at);
}
