/*
 * One external candidate at a time. The choices of such a plan are made one at a time too, so a
 * candidate that is initialised but has no communicator is on its way out, not on its way in.
 */
#include "adapters/nccl/adapter.h"

static bool is_held(const struct candidate *candidate)
{
    return candidate->communicators || candidate->kept;
}

static bool is_initialised(const struct candidate *candidate)
{
    return candidate->initialised;
}

/* What the host put into a slot stays its choice, as after any other swap. */
static struct candidate *find_rival_locked(const struct candidate *candidate,
                                           bool (*test)(const struct candidate *other))
{
    struct plan *plan = candidate->kind->plan;
    if (!plan->is_exclusive || candidate->builtin || candidate->findings.chosen)
        return NULL;
    for (struct candidate *other = plan->candidates; other < plan->candidates + plan->count;
         other++)
        if (other != candidate && !other->builtin && test(other))
            return other;
    return NULL;
}

const struct candidate *exclusive_rival_locked(const struct candidate *candidate)
{
    return find_rival_locked(candidate, is_held);
}

/* Returns the candidate that is in the way, or NULL. */
static const struct candidate *try_begin(struct candidate *candidate)
{
    plugreg_lock();
    const struct candidate *rival = find_rival_locked(candidate, is_initialised);
    candidate->initialised += !rival;
    plugreg_unlock();
    return rival;
}

enum plugreg_status exclusive_begin(struct candidate *candidate, char **why)
{
    const struct candidate *rival = try_begin(candidate);
    if (!rival)
        return PLUGREG_OK;
    plugreg_slot_release(plugreg_slot_hold(FOLLOW(rival->slot)), NULL);
    plugreg_drain(candidate->kind->nccl->registry, PLUGREG_WAIT_MS, NULL);
    if (!(rival = try_begin(candidate)))
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_IN_USE,
                        "%s: '%s' cannot be initialised yet, since '%s' has not been finalised",
                        candidate->kind->spec.name, candidate->name, rival->name);
}

void exclusive_end(struct candidate *candidate)
{
    plugreg_lock();
    candidate->initialised--;
    plugreg_unlock();
}

void exclusive_count(struct candidate *candidate, int communicators)
{
    if (!FOLLOW(candidate->kind->plan)->is_exclusive)
        return;
    plugreg_lock();
    candidate->communicators += (size_t)communicators;
    plugreg_unlock();
}
