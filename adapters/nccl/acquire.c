/* Chooses a plugin for one communicator. */
#include "adapters/nccl/adapter.h"

#include <errno.h>
#include <stdlib.h>

static const struct loaded *loaded_of(const struct plugreg_nccl_hold *hold)
{
    return (const struct loaded *)hold->plugin;
}

static enum plugreg_status admit(void *user, char **why)
{
    const struct plugreg_nccl_kind *spec = &loaded_of(user)->candidate->kind->spec;
    errno = 0;
    enum plugreg_status status = spec->admit(spec->user, user, why);
    return plugreg_status_of_hook(status, status == PLUGREG_REFUSED ? status : PLUGREG_INIT_FAILED);
}

static enum plugreg_status dismiss(void *user, char **why)
{
    (void)why;
    const struct plugreg_nccl_kind *spec = &loaded_of(user)->candidate->kind->spec;
    spec->dismiss(spec->user, user);
    return PLUGREG_OK;
}

static enum plugreg_status run_hook(enum plugreg_status (*hook)(void *user, char **why),
                                    unsigned rules, struct plugreg_nccl_hold *hold, char **why)
{
    const struct kind *kind = loaded_of(hold)->candidate->kind;
    if (kind->spec.rules & PLUGREG_NCCL_SERIAL)
        return plugreg_gate_run(kind, rules, "an admit or dismiss hook", hook, hold, why);
    return hook(hold, why);
}

/* Swaps the adapter's own hold over to the plugin that serves now. */
static void keep(struct candidate *candidate, const struct plugreg_plugin *plugin)
{
    if (FOLLOW(candidate->kept) == plugin)
        return;
    struct plugreg_plugin *held = plugreg_slot_hold(FOLLOW(candidate->slot)), *surplus = held;
    plugreg_lock();
    if (held == candidate_serving(candidate)) {
        surplus = candidate->kept;
        PUBLISH(candidate->kept, held);
    }
    plugreg_unlock();
    plugreg_slot_release(surplus, NULL);
}

static uint64_t choices_of(const struct loaded *loaded)
{
    plugreg_lock();
    uint64_t choices = loaded->choices;
    plugreg_unlock();
    return choices;
}

static void note_admit(struct candidate *candidate, bool failed)
{
    if (FOLLOW(candidate->failed_admit) == failed)
        return;
    plugreg_lock();
    PUBLISH(candidate->failed_admit, failed);
    if (!failed)
        candidate->findings.failure = NULL;
    plugreg_unlock();
}

static void count_communicators(struct candidate *candidate, int change)
{
    if (!FOLLOW(candidate->kind->plan)->has_rivals)
        return;
    plugreg_lock();
    candidate->communicators += (size_t)change;
    plugreg_unlock();
}

/* Fills *hold if the hook admits the plugin. A refusal is added to *refusals. */
static enum plugreg_status offer(const struct loaded *loaded, struct plugreg_nccl_hold *hold,
                                 char **refusals, char **why)
{
    struct candidate *candidate = loaded->candidate;
    struct plugreg_nccl_hold offered = *hold;
    offered.table = loaded->view.table;
    offered.plugin = &loaded->view;
    char *reason = NULL, *text = NULL;
    enum plugreg_status status =
        candidate->kind->spec.admit ? run_hook(admit, 0, &offered, &reason) : PLUGREG_OK;
    if (!status) {
        *hold = offered;
        note_admit(candidate, false);
        count_communicators(candidate, 1);
        if (FOLLOW(candidate->kind->plan)->keep)
            keep(candidate, loaded->plugin);
        return PLUGREG_OK;
    }
    plugreg_fail(&text, status, "%s was not admitted: %s", loaded->view.path,
                 message_or_text(reason, status));
    if (plugreg_status_may_pass(status)) {
        plugreg_fail(why, status, "%s", message_or_text(text, status));
    } else if (status == PLUGREG_REFUSED && text) {
        plugreg_why_append(refusals, "; %s", text);
        status = PLUGREG_OK;
    } else {
        status = candidate_fail(candidate, choices_of(loaded), status, text, why);
        note_admit(candidate, true);
    }
    free(reason);
    free(text);
    return status;
}

static enum plugreg_status try_candidate(struct candidate *candidate, const char *wanted,
                                         struct plugreg_nccl_hold *hold, char **refusals,
                                         char **why)
{
    struct plugreg_plugin *plugin;
    enum plugreg_status status = candidate_hold(candidate, wanted, &plugin, refusals, why);
    if (status || !plugin)
        return status;
    const struct loaded *loaded = plugreg_plugin_context(plugin);
    if (wanted && !plugreg_text_alike(wanted, loaded->view.main.name))
        status = candidate_pass_over(candidate, choices_of(loaded), loaded->view.main.name, why);
    else
        status = offer(loaded, hold, refusals, why);
    if (!hold->plugin)
        plugreg_slot_release(plugin, NULL);
    return status;
}

/* Logs that no external plugin serves, once for each change of what serves instead. */
static void announce_fallback(struct kind *kind, const struct plugreg_nccl_hold *hold)
{
    const struct candidate *chosen = hold->plugin ? loaded_of(hold)->candidate : NULL;
    const void *fallback = chosen ? (const void *)chosen : kind;
    if ((chosen && !chosen->builtin) || FOLLOW(kind->announced) == fallback)
        return;
    plugreg_lock();
    bool is_new = kind->announced != fallback;
    PUBLISH(kind->announced, fallback);
    plugreg_unlock();
    if (!is_new)
        return;
    const char *message = kind->spec.fallback_message;
    plugreg_log(kind->nccl->registry, hold->warning ? PLUGREG_LOG_WARNING : PLUGREG_LOG_INFO,
                kind->spec.name, "%s%s%s%s", chosen ? "using the built-in " : "using no plugin",
                chosen ? chosen->name : "", message ? ". " : "", message ? message : "");
}

static enum plugreg_status fail_nothing(const struct kind *kind, const char *wanted,
                                        const char *refusals, char **why)
{
    if (wanted)
        plugreg_fail(why, PLUGREG_NOT_FOUND, "%s: no usable plugin is called '%s'", kind->spec.name,
                     wanted);
    else
        plugreg_fail(why, PLUGREG_NOT_FOUND, "%s: there is no usable plugin", kind->spec.name);
    const struct plan *plan = FOLLOW(kind->plan);
    for (const struct candidate *candidate = plan->candidates;
         candidate < plan->candidates + plan->count; candidate++) {
        struct findings findings = candidate_findings(candidate);
        const struct note *failure = findings.failure, *name = findings.table_name;
        if (failure)
            plugreg_why_append(why, "; %s", failure->text);
        else if (wanted && name && !plugreg_text_alike(wanted, name->text))
            plugreg_why_append(why, "; there is '%s'", name->text);
        else if (findings.is_off)
            plugreg_why_append(why, "; the plugreg command has emptied %s",
                               plugreg_slot_name(FOLLOW(candidate->slot)));
        else if (candidate_is_off(candidate, &findings))
            plugreg_why_append(why, "; %s turns external plugins off", kind->spec.variable);
    }
    plugreg_why_append(why, "%s", refusals ? refusals : "");
    return PLUGREG_NOT_FOUND;
}

struct choice {
    struct kind *kind;
    const char *wanted;
    struct plugreg_nccl_hold *hold;
};

static enum plugreg_status choose(void *user, char **why)
{
    const struct choice *choice = user;
    struct kind *kind = choice->kind;
    const char *wanted = choice->wanted;
    struct plugreg_nccl_hold *hold = choice->hold;
    struct plan *plan = FOLLOW(kind->plan);
    enum plugreg_status status = PLUGREG_OK;
    char *refusals = NULL;
    bool may_borrow = true;
    for (size_t i = 0; i < plan->count && !status; i++) {
        struct candidate *candidate = &plan->candidates[i];
        if (candidate->lender && !may_borrow)
            continue;
        status = try_candidate(candidate, wanted, hold, &refusals, why);
        if (status || hold->plugin)
            break;
        struct findings findings = candidate_findings(candidate);
        if ((findings.opened || findings.chosen || findings.is_off) &&
            !(kind->spec.rules & PLUGREG_NCCL_ALWAYS_BORROW))
            may_borrow = false;
        const struct note *failure = findings.failure;
        if (!failure || hold->warning || !failure_is_visible(candidate, &findings, failure->status))
            continue;
        hold->warning = failure->status;
        hold->warning_text = failure->text;
        if (kind->nccl->options.strict)
            status = plugreg_fail(why, failure->status, "%s: %s", kind->spec.name, failure->text);
    }
    if (!status && !hold->plugin && (wanted || (kind->spec.rules & PLUGREG_NCCL_REQUIRED)))
        status = fail_nothing(kind, wanted, refusals, why);
    if (!status)
        announce_fallback(kind, hold);
    free(refusals);
    return status;
}

/* So that the plugreg command can fill them. A load that needs one will report a failure. */
static void make_live_slots(struct kind *kind)
{
    struct plan *plan = FOLLOW(kind->plan);
    struct plugreg_slot *slot;
    for (size_t i = 0; kind->spec.live && i < plan->count; i++)
        if (candidate_has_own_file(&plan->candidates[i]))
            candidate_slot(&plan->candidates[i], &slot, NULL);
}

static enum plugreg_status acquire(void *user, char **why)
{
    struct choice *choice = user;
    struct kind *kind = choice->kind;
    char *value = NULL;
    enum plugreg_status status = kind_plan(kind, why);
    if (!status)
        make_live_slots(kind);
    /* Each time, as NCCL does: programs change it between communicators. */
    if (!status)
        status = kind_read_variable(kind, kind->spec.choice_variable, &value, why);
    char *rest = value;
    const char *forced = plugreg_text_next(&rest, '\0');
    choice->wanted = forced ? forced : choice->wanted;
    if (!status && FOLLOW(kind->plan)->is_exclusive)
        status = plugreg_gate_run(FOLLOW(kind->plan), PLUGREG_GATE_NESTS | PLUGREG_GATE_OPENS,
                                  "choosing a plugin", choose, choice, why);
    else if (!status)
        status = choose(choice, why);
    free(value);
    return status;
}

enum plugreg_status plugreg_nccl_acquire(struct plugreg_nccl *nccl, const char *kind_name,
                                         const char *name, void *communicator,
                                         struct plugreg_nccl_hold *hold, char **why)
{
    if (!hold)
        return plugreg_fail(why, PLUGREG_INVALID, "plugreg_nccl_acquire: the hold is NULL");
    *hold = (struct plugreg_nccl_hold){.communicator = communicator};
    struct choice choice = {.wanted = name && *name ? name : NULL, .hold = hold};
    enum plugreg_status status = kind_named(nccl, kind_name, &choice.kind, why);
    if (!status)
        status = plugreg_hosts_run(choice.kind->hosts, __builtin_return_address(0), acquire,
                                   &choice, why);
    if (status)
        *hold = (struct plugreg_nccl_hold){0};
    return status;
}

struct dismissal {
    struct plugreg_nccl_hold *hold;
    bool has_no_turn;
};

/* A serial hook may itself release a hold. */
static enum plugreg_status dismiss_in_turn(void *user, char **why)
{
    struct dismissal *dismissal = user;
    enum plugreg_status status = run_hook(dismiss, PLUGREG_GATE_NESTS, dismissal->hold, why);
    dismissal->has_no_turn = status;
    return status;
}

enum plugreg_status plugreg_nccl_release(struct plugreg_nccl_hold *hold, char **why)
{
    if (!hold)
        return PLUGREG_OK;
    const struct loaded *loaded = loaded_of(hold);
    const struct kind *kind = loaded ? loaded->candidate->kind : NULL;
    struct dismissal dismissal = {hold, false};
    enum plugreg_status status = loaded && kind->spec.dismiss
                                     ? plugreg_hosts_run(kind->hosts, __builtin_return_address(0),
                                                         dismiss_in_turn, &dismissal, why)
                                     : PLUGREG_OK;
    if (dismissal.has_no_turn)
        return status;
    *hold = (struct plugreg_nccl_hold){0};
    if (!loaded)
        return PLUGREG_OK;
    count_communicators(loaded->candidate, -1);
    enum plugreg_status released = plugreg_slot_release(loaded->plugin, status ? NULL : why);
    return status ? status : released;
}

static enum plugreg_status plan_kind(void *kind, char **why)
{
    return kind_plan(kind, why);
}

enum plugreg_status plugreg_nccl_slot(struct plugreg_nccl *nccl, const char *kind_name,
                                      struct plugreg_slot **slot, char **why)
{
    if (!slot)
        return plugreg_fail(why, PLUGREG_INVALID, "plugreg_nccl_slot: the result is NULL");
    *slot = NULL;
    struct kind *kind;
    enum plugreg_status status = kind_named(nccl, kind_name, &kind, why);
    if (!status)
        status = plugreg_hosts_run(kind->hosts, __builtin_return_address(0), plan_kind, kind, why);
    return status ? status : candidate_slot(FOLLOW(kind->plan)->candidates, slot, why);
}

struct borrowing {
    struct kind *lender;
    struct plugreg_library **library;
};

static enum plugreg_status borrow(void *user, char **why)
{
    const struct borrowing *borrowing = user;
    return kind_lend(borrowing->lender, borrowing->library, why);
}

enum plugreg_status plugreg_nccl_borrow(struct plugreg_nccl *nccl, const char *kind_name,
                                        struct plugreg_library **library, char **why)
{
    if (!library)
        return plugreg_fail(why, PLUGREG_INVALID, "plugreg_nccl_borrow: the result is NULL");
    *library = NULL;
    struct borrowing borrowing = {.library = library};
    enum plugreg_status status = kind_named(nccl, kind_name, &borrowing.lender, why);
    return status ? status
                  : plugreg_hosts_run(borrowing.lender->hosts, __builtin_return_address(0), borrow,
                                      &borrowing, why);
}
