#include "control/change.h"

#include "control/registries.h"
#include "control/step.h"
#include "registry/params/members.h"
#include "registry/plugins/variable_users.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each is a search through all names. */
#define SUGGESTIONS_MAX 16

/* The steps that a request leads to. */
struct plan {
    const struct request *request;
    struct step **end;
    bool *is_known; /* for each assignment */
};

static struct step *add_step_locked(struct plan *plan, struct plugreg *registry,
                                    struct plugreg_slot *slot)
{
    struct step *step = *plan->end = step_make_locked(registry, slot);
    if (step)
        plan->end = &step->next;
    return step;
}

static struct step *add_step(struct plan *plan, struct plugreg *registry, struct plugreg_slot *slot)
{
    writer_lock();
    struct step *step = add_step_locked(plan, registry, slot);
    writer_unlock();
    return step;
}

static enum plugreg_status plan_swap(struct plugreg *registry, void *user, char **why)
{
    struct plan *plan = user;
    struct plugreg_slot *slot = plugreg_slot_find(registry, plan->request->name);
    struct step *step = slot ? add_step(plan, registry, slot) : NULL;
    if (step)
        step->plugin = plan->request->plugin;
    return slot && !step ? fail_no_memory(why) : PLUGREG_OK;
}

/* A live slot's variable needs no declaration. */
static bool declares(const struct plugreg *registry, const char *name)
{
    struct plugreg_guard guard = plugreg_read_begin();
    bool found = plugreg_param_find(registry, name, guard);
    plugreg_read_end(guard);
    const struct variable_users *users = FOLLOW(registry->variable_users);
    return found || (users && users->include(registry, name));
}

static enum plugreg_status plan_update(struct plugreg *registry, void *user, char **why)
{
    struct plan *plan = user;
    struct step *step = NULL;
    for (size_t i = 0; i < plan->request->count; i++) {
        if (!declares(registry, plan->request->assignments[i].name))
            continue;
        plan->is_known[i] = true;
        step = step ? step : add_step(plan, registry, NULL);
        if (!step || !step_assign(step, plan->request->assignments[i]))
            return fail_no_memory(why);
    }
    return PLUGREG_OK;
}

/* An "unknown" record, with the name that was probably meant. */
struct typo {
    struct message *reply;
    const char *name;
};

static enum plugreg_status suggest(struct plugreg *registry, void *user, char **why)
{
    (void)why;
    const struct typo *typo = user;
    struct plugreg_guard guard = plugreg_read_begin();
    record_text(typo->reply, "meant", suggest_in_registry(registry, typo->name));
    plugreg_read_end(guard);
    return PLUGREG_OK;
}

/* Another copy of plugreg in this process may have a name that we lack, so the command judges. */
static enum plugreg_status plan_set(struct plan *plan, struct message *reply, char **why)
{
    const struct request *request = plan->request;
    if (!(plan->is_known = calloc(request->count, sizeof *plan->is_known)))
        return fail_no_memory(why);
    enum plugreg_status status = registries_visit(plan_update, plan, why);
    size_t unknown = 0;
    for (size_t i = 0; !status && i < request->count; i++) {
        if (plan->is_known[i])
            continue;
        record_start(reply, "unknown");
        record_text(reply, "name", request->assignments[i].name);
        if (++unknown <= SUGGESTIONS_MAX)
            registries_visit(suggest, &(struct typo){reply, request->assignments[i].name}, NULL);
        record_end(reply);
    }
    free(plan->is_known);
    return unknown < request->count
               ? status
               : plugreg_fail(why, PLUGREG_NOT_FOUND, "it has none of these parameters");
}

static bool is_named(const struct earlier *earlier, const char *name)
{
    return !name || !strcmp(earlier->name, name);
}

/* The latest change, or what the latest that touched `name` did to it. */
static enum plugreg_status plan_rollback_locked(struct plan *plan, char **why)
{
    const char *name = plan->request->name;
    const struct earlier *earlier;
    uint64_t change = 0;
    cds_list_for_each_entry (earlier, &history, link)
        change = is_named(earlier, name) ? earlier->change : change;
    if (!change)
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "there is no change%s%s to roll back",
                            name ? " of " : "", name ? name : "");
    struct step *step = NULL;
    cds_list_for_each_entry (earlier, &history, link) {
        if (earlier->change != change || !is_named(earlier, name))
            continue;
        if (!step || step->registry != earlier->registry || step->slot || earlier->slot)
            step = add_step_locked(plan, earlier->registry, earlier->slot);
        if (!step || !step_undo_locked(step, earlier))
            return fail_no_memory(why);
        step->undoes_all = !name;
    }
    return PLUGREG_OK;
}

static enum plugreg_status plan_steps(const struct request *request, struct step **steps,
                                      struct message *reply, char **why)
{
    struct plan plan = {.request = request, .end = steps};
    enum plugreg_status status;
    if (request->verb == VERB_SET)
        return plan_set(&plan, reply, why);
    if (request->verb == VERB_ROLLBACK) {
        writer_lock();
        status = plan_rollback_locked(&plan, why);
        writer_unlock();
        return status;
    }
    status = registries_visit(plan_swap, &plan, why);
    return status || *steps
               ? status
               : plugreg_fail(why, PLUGREG_NOT_FOUND, "there is no slot named %s", request->name);
}

enum plugreg_status client_change_prepare(struct client_change *change,
                                          const struct request *request, struct message *message,
                                          struct message *reply, char **why)
{
    if (change->steps)
        return plugreg_fail(why, PLUGREG_INVALID, "another change is prepared already");
    change->request = *message;
    *message = (struct message){0};
    enum plugreg_status status = plan_steps(request, &change->steps, reply, why);
    if (status == PLUGREG_NOT_FOUND && !change->steps) {
        record_start(reply, "unconcerned");
        record_end(reply);
    }
    for (struct step *step = change->steps; !status && step; step = step->next)
        status = step_prepare(step, reply, why);
    if (status)
        client_change_discard(change);
    return status;
}

enum plugreg_status client_change_confirm(struct client_change *change, char **why)
{
    static const char commits;
    if (!change->steps || change->is_confirmed)
        return plugreg_fail(why, PLUGREG_INVALID, "no change waits to be confirmed");
    enum plugreg_status status =
        gate_enter(&change->turn, &commits, PLUGREG_GATE_GIVES_UP, "another command's commit", why);
    change->is_confirmed = !status;
    for (const struct step *step = change->steps; !status && step; step = step->next)
        status = step_check(step, why);
    if (status)
        client_change_discard(change);
    return status;
}

/* Others have committed by now, so a failure in one registry does not stop the rest. */
enum plugreg_status client_change_commit(struct client_change *change, char **why)
{
    if (!change->is_confirmed)
        return plugreg_fail(why, PLUGREG_INVALID, "no change has been confirmed");
    writer_lock();
    uint64_t serial = history_next_change_locked();
    writer_unlock();
    enum plugreg_status status = PLUGREG_OK;
    uint64_t failed_in = 0;
    bool has_changed = false;
    for (struct step *step = change->steps; step; step = step->next) {
        enum plugreg_status outcome = step_commit(step, serial, status ? NULL : why);
        has_changed |= !outcome;
        failed_in = status ? failed_in : step->registry->serial;
        status = status ? status : outcome;
    }
    client_change_discard(change);
    if (!status || !has_changed)
        return status;
    plugreg_why_append(why, "; that was in registry %" PRIu64 ", and another has changed",
                       failed_in);
    return PLUGREG_DIVERGED;
}

void client_change_discard(struct client_change *change)
{
    if (change->is_confirmed)
        gate_leave(&change->turn);
    for (struct step *next; change->steps; change->steps = next) {
        next = change->steps->next;
        step_free(change->steps);
    }
    message_clear(&change->request);
    change->is_confirmed = false;
}
