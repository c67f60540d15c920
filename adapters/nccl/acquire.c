/* Chooses a plugin for one communicator. */
#include "adapters/nccl/adapter.h"

#include <plugreg/text.h>
#include <plugreg/turn.h>

#include <stdlib.h>

static const struct loaded *loaded_of(const struct plugreg_nccl_hold *hold)
{
    return (const struct loaded *)hold->plugin;
}

static enum plugreg_status admit(void *user, char **why)
{
    const struct plugreg_nccl_kind *spec = &loaded_of(user)->candidate->kind->spec;
    enum plugreg_status status = spec->admit(spec->user, user, why);
    /* Any other failure is about the plugin, and must not pass for a transient one. */
    return !status || status == PLUGREG_NO_MEMORY || status == PLUGREG_REFUSED
               ? status
               : PLUGREG_INIT_FAILED;
}

static enum plugreg_status dismiss(void *user, char **why)
{
    (void)why;
    const struct plugreg_nccl_kind *spec = &loaded_of(user)->candidate->kind->spec;
    spec->dismiss(spec->user, user);
    return PLUGREG_OK;
}

static enum plugreg_status run_hook(enum plugreg_status (*hook)(void *user, char **why),
                                    struct plugreg_nccl_hold *hold, char **why)
{
    const struct kind *kind = loaded_of(hold)->candidate->kind;
    if (kind->spec.rules & PLUGREG_NCCL_SERIAL)
        return plugreg_take_turn(kind, PLUGREG_TURN_HOOK, hook, hold, why);
    return hook(hold, why);
}

/* Swaps the adapter's own hold over to the plugin that serves now. */
static void keep(struct candidate *candidate, const struct plugreg_plugin *plugin)
{
    if (LOAD(candidate->kept) == plugin)
        return;
    struct plugreg_plugin *held = plugreg_slot_hold(LOAD(candidate->slot));
    plugreg_slot_release(__atomic_exchange_n(&candidate->kept, held, __ATOMIC_ACQ_REL), NULL);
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
        candidate->kind->spec.admit ? run_hook(admit, &offered, &reason) : PLUGREG_OK;
    if (!status) {
        *hold = offered;
        if (LOAD(candidate->failure))
            STORE(candidate->failure, NULL);
        if (LOAD(candidate->kind->plan)->keep)
            keep(candidate, loaded->plugin);
        return PLUGREG_OK;
    }
    plugreg_fail(&text, status, "%s was not admitted: %s", loaded->view.path,
                 reason ? reason : plugreg_status_text(status));
    if (status == PLUGREG_REFUSED && text) {
        plugreg_why_append(refusals, "; %s", text);
        status = PLUGREG_OK;
    } else {
        status = candidate_fail(candidate, status, text, why);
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
    enum plugreg_status status = candidate_hold(candidate, wanted, &plugin, why);
    if (status || !plugin)
        return status;
    const struct loaded *loaded = plugreg_plugin_context(plugin);
    status = candidate_remember(candidate, plugin, why);
    if (!status && wanted && !plugreg_text_alike(wanted, loaded->view.main.name))
        status = candidate_pass_over(candidate, loaded->view.main.name, why);
    else if (!status)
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
    if ((chosen && !chosen->builtin) || LOAD(kind->announced) == fallback ||
        __atomic_exchange_n(&kind->announced, fallback, __ATOMIC_ACQ_REL) == fallback)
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
    const struct plan *plan = LOAD(kind->plan);
    for (const struct candidate *candidate = plan->candidates;
         candidate < plan->candidates + plan->count; candidate++) {
        const struct note *failure = LOAD(candidate->failure), *name = LOAD(candidate->table_name);
        if (failure)
            plugreg_why_append(why, "; %s", failure->text);
        else if (wanted && name && !plugreg_text_alike(wanted, name->text))
            plugreg_why_append(why, "; there is '%s'", name->text);
        else if (candidate->source == SOURCE_OFF && !LOAD(candidate->replaced))
            plugreg_why_append(why, "; %s turns external plugins off", kind->spec.variable);
    }
    plugreg_why_append(why, "%s", refusals ? refusals : "");
    return PLUGREG_NOT_FOUND;
}

static enum plugreg_status choose(struct kind *kind, const char *wanted,
                                  struct plugreg_nccl_hold *hold, char **why)
{
    struct plan *plan = LOAD(kind->plan);
    enum plugreg_status status = PLUGREG_OK;
    char *refusals = NULL;
    bool may_borrow = true;
    for (size_t i = 0; i < plan->count && !status && !hold->plugin; i++) {
        struct candidate *candidate = &plan->candidates[i];
        if (candidate->lender && !may_borrow)
            continue;
        status = try_candidate(candidate, wanted, hold, &refusals, why);
        if (LOAD(candidate->opened) && !(kind->spec.rules & PLUGREG_NCCL_ALWAYS_BORROW))
            may_borrow = false;
        const struct note *failure = status || hold->plugin ? NULL : LOAD(candidate->failure);
        if (!failure || hold->warning || !failure_is_visible(candidate, failure->status))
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

enum plugreg_status plugreg_nccl_acquire(struct plugreg_nccl *nccl, const char *kind_name,
                                         const char *name, void *communicator,
                                         struct plugreg_nccl_hold *hold, char **why)
{
    if (!hold)
        return plugreg_fail(why, PLUGREG_INVALID, "plugreg_nccl_acquire: the hold is NULL");
    *hold = (struct plugreg_nccl_hold){.communicator = communicator};
    struct kind *kind;
    char *value = NULL;
    enum plugreg_status status = kind_use(nccl, kind_name, &kind, why);
    /* Each time, as NCCL does: programs change it between communicators. */
    if (!status)
        status = kind_read_variable(kind, kind->spec.choice_variable, &value, why);
    char *rest = value;
    const char *forced = plugreg_text_next(&rest, '\0');
    if (!status)
        status = choose(kind, forced ? forced : name && *name ? name : NULL, hold, why);
    if (status)
        *hold = (struct plugreg_nccl_hold){0};
    free(value);
    return status;
}

enum plugreg_status plugreg_nccl_release(struct plugreg_nccl_hold *hold, char **why)
{
    if (!hold)
        return PLUGREG_OK;
    const struct loaded *loaded = loaded_of(hold);
    /* A hook that releases has the turn already. */
    if (loaded && loaded->candidate->kind->spec.dismiss && run_hook(dismiss, hold, NULL))
        dismiss(hold, NULL);
    *hold = (struct plugreg_nccl_hold){0};
    return loaded ? plugreg_slot_release(loaded->plugin, why) : PLUGREG_OK;
}

static enum plugreg_status make_slot(void *candidate, char **why)
{
    struct plugreg_slot *slot;
    return candidate_slot(candidate, &slot, why);
}

enum plugreg_status plugreg_nccl_slot(struct plugreg_nccl *nccl, const char *kind_name,
                                      struct plugreg_slot **slot, char **why)
{
    if (!slot)
        return plugreg_fail(why, PLUGREG_INVALID, "plugreg_nccl_slot: the result is NULL");
    *slot = NULL;
    struct kind *kind;
    enum plugreg_status status = kind_use(nccl, kind_name, &kind, why);
    if (status)
        return status;
    struct candidate *first = LOAD(kind->plan)->candidates;
    if (!LOAD(first->slot))
        status = plugreg_take_turn(first, PLUGREG_TURN_LOAD, make_slot, first, why);
    *slot = LOAD(first->slot);
    return status;
}
