/* Notes the libraries that a change may call into, and holds each of them once. */
#include "registry/params/callees.h"
#include "registry/base/array.h"
#include "registry/loading/library.h"
#include "registry/params/members.h"

/* What this thread holds already, so that work inside a section needs no loader. */
static _Thread_local const struct callees *innermost;

static bool is_held_further_out(struct host host)
{
    for (const struct callees *outer = innermost; outer; outer = outer->outer)
        for (size_t i = 0; i < outer->count; i++)
            if (outer->at[i].hold.host.identity == host.identity && outer->at[i].is_present)
                return true;
    return false;
}

static bool needs_holding(const struct callees *callees, struct host host)
{
    return host.identity && callees->registry && !hosts_include(&callees->registry->hosts, host) &&
           !(callees->library && library_contains(callees->library, host.address)) &&
           !is_held_further_out(host);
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

bool callees_note_sources(struct callees *callees, const char *name, const struct set *besides)
{
    bool is_whole = true;
    MEMBERSHIPS_EACH (membership, callees->registry) {
        const struct set *set = membership->set;
        if (set != besides && (!name || set_has_prefix_of(set, name)))
            is_whole &= note(callees, host_of_sources(set));
    }
    return is_whole;
}

bool callees_note_checks(struct callees *callees, const struct set *set)
{
    return note(callees, set->host);
}

void callees_hold_noted(struct callees *callees)
{
    if (!callees->held && callees->count) {
        callees->outer = innermost;
        innermost = callees;
    }
    while (callees->held < callees->count) {
        struct callee *callee = &callees->at[callees->held++];
        callee->is_present = host_hold(&callee->hold, callee->hold.host);
    }
}

void callees_hold_hosts_of(struct callees *callees, const struct set *set)
{
    struct plugreg_guard guard = plugreg_read_begin();
    callees->registry = FOLLOW(set->frozen) ? NULL : FOLLOW(set->logging);
    if (callees->registry)
        callees_note_sources(callees, set->prefix, set);
    callees->registry = NULL; /* only the section kept it */
    plugreg_read_end(guard);
    callees_hold_noted(callees);
}

enum plugreg_status callees_hold_all(struct callees *callees, const struct planner *planner,
                                     char **why)
{
    if (!planner->registry) {
        if (planner->set)
            callees_hold_hosts_of(callees, planner->set);
        return PLUGREG_OK;
    }
    struct plugreg_guard guard = plugreg_read_begin();
    bool is_whole = planner_visit_sets(planner, note_set, callees);
    /* An attach also looks at other sets' files, which may call their environment callbacks. */
    if (planner->set || planner->library)
        is_whole &= callees_note_sources(callees, NULL, NULL);
    plugreg_read_end(guard);
    callees_hold_noted(callees);
    return is_whole ? PLUGREG_OK : fail_no_memory(why);
}

bool callees_may_call(struct callees *callees, struct host host)
{
    if (!needs_holding(callees, host))
        return true;
    struct callee *callee = find_or_add(callees, host);
    callees_hold_noted(callees);
    /* With no memory to note the hold it is never released, which only keeps the library mapped. */
    return callee ? callee->is_present : host_hold(&(struct hold){0}, host);
}

bool callees_may_ask(struct callees *callees, const struct set *set)
{
    return callees_may_call(callees, host_of_sources(set));
}

void callees_release(const struct callees *callees)
{
    if (callees->held)
        innermost = callees->outer;
    for (size_t i = callees->held; i--;)
        host_release(&callees->at[i].hold);
    free(callees->at);
}
