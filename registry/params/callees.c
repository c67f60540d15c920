#include "registry/params/callees.h"
#include "registry/base/array.h"
#include "registry/loading/library.h"

/* The caller keeps the registry's hosts, and the set or the library that it has named. */
static bool needs_holding(const struct callees *callees, struct host host)
{
    const struct planner *planner = callees->planner;
    return host.identity && planner->registry && !hosts_include(&planner->registry->hosts, host) &&
           !(planner->library && library_contains(planner->library, host.address));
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

enum plugreg_status callees_hold_all(struct callees *callees, char **why)
{
    const struct planner *planner = callees->planner;
    bool is_whole = true;
    struct plugreg_guard guard = plugreg_read_begin();
    for (const struct set *set = NULL;
         planner->registry && (set = planner_next_set(planner, set));) {
        const struct sources *sources = FOLLOW(set->sources);
        is_whole &= note(callees, set->host) && (!sources || note(callees, sources->host));
        LIST_EACH (struct listener, listener, &set->listeners)
            is_whole &= note(callees, listener->host);
    }
    plugreg_read_end(guard);
    for (struct callee *callee = callees->at; callee && callee < callees->at + callees->count;
         callee++)
        callee->is_present = host_hold(&callee->hold, callee->hold.host);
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

void callees_release(const struct callees *callees)
{
    for (size_t i = callees->count; i--;)
        host_release(&callees->at[i].hold);
    free(callees->at);
}
