/*
 * One external candidate at a time. The choices of such a plan are made one at a time too, so a
 * candidate that is initialised but has no communicator is on its way out, not on its way in.
 */
#include "adapters/nccl/adapter.h"

static bool outlasts_holds(const struct candidate *candidate)
{
    return candidate->slot && plugreg_slot_outlasts_holds_locked(candidate->slot);
}

static bool is_held(const struct candidate *candidate)
{
    return candidate->communicators || candidate->kept ||
           (!candidate->kind->spec.live && outlasts_holds(candidate));
}

static bool is_initialised(const struct candidate *candidate)
{
    return candidate->slot && plugreg_slot_is_initialised_locked(candidate->slot);
}

/* What the host put into a live slot may serve beside the old communicators' plugins. */
static struct candidate *find_rival_locked(const struct candidate *candidate,
                                           bool (*test)(const struct candidate *other))
{
    struct plan *plan = candidate->kind->plan;
    if (!plan->is_exclusive || candidate->builtin ||
        (candidate->findings.chosen && candidate->kind->spec.live))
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

static const struct candidate *find_initialised_rival(const struct candidate *candidate)
{
    plugreg_lock();
    const struct candidate *rival = find_rival_locked(candidate, is_initialised);
    plugreg_unlock();
    return rival;
}

static bool is_same_slot(const struct plugreg_slot *slot, const void *other)
{
    return slot == other;
}

struct exclusive_load {
    const struct candidate *candidate;
    enum plugreg_status (*load)(void *user, char **why);
    void *user;
};

static enum plugreg_status load_alone(void *user, char **why)
{
    const struct exclusive_load *work = user;
    const struct candidate *candidate = work->candidate, *rival, *tried = NULL;
    while ((rival = find_initialised_rival(candidate)) && rival != tried) {
        struct plugreg_slot *slot = FOLLOW(rival->slot);
        plugreg_lock();
        if (candidate_serving(rival) && !is_held(rival) && !outlasts_holds(rival))
            plugreg_slot_vacate_locked(slot);
        plugreg_unlock();
        plugreg_slots_finish(candidate->kind->nccl->registry, is_same_slot, slot, 0, NULL);
        tried = rival;
    }
    if (!rival)
        return work->load(work->user, why);
    return plugreg_fail(why, PLUGREG_IN_USE,
                        "%s: '%s' cannot be initialised yet, since '%s' has not been finalised",
                        candidate->kind->spec.name, candidate->name, rival->name);
}

/* A constructor passes the gate of the choices, so the inits have one of their own. */
enum plugreg_status exclusive_run(struct candidate *candidate,
                                  enum plugreg_status (*load)(void *user, char **why), void *user,
                                  char **why)
{
    const struct plan *plan = FOLLOW(candidate->kind->plan);
    if (!plan->is_exclusive)
        return load(user, why);
    return plugreg_gate_run(&plan->is_exclusive, PLUGREG_GATE_NESTS, "initialising a plugin",
                            load_alone, &(struct exclusive_load){candidate, load, user}, why);
}
