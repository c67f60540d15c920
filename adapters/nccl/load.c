/* Fills a candidate's slot: from a library of its own, from a lender's, or with a built-in. */
#include "adapters/nccl/adapter.h"

#include <stdlib.h>

/* Stands for the serial of a lender whose file has to be opened first. */
#define UNOPENED UINT64_MAX

/* What a borrower could borrow now. */
struct loan {
    uint64_t serial;                 /* of the lender's plugin; 0 if there is nothing to borrow */
    struct plugreg_library *library; /* valid in the read section that found it */
    struct candidate *unopened;
};

/*
 * As in NCCL, a net library still lends its tuner when NCCL_NET asks for another network. And a
 * live slot can be empty while the borrower's communicator holds the plugin from before a swap.
 */
static bool lends_while_empty_locked(const struct candidate *lender)
{
    const struct findings *findings = &lender->findings;
    return !lender->lender && !findings->failure &&
           (findings->table_name || (lender->kind->spec.live && findings->has_served));
}

/* `kind` is the lender, or NULL for a candidate that does not borrow. */
static struct loan find_loan_locked(const struct kind *kind)
{
    struct loan loan = {0};
    struct plan *plan = kind ? kind->plan : NULL;
    for (size_t i = 0; plan && i < plan->count && !plan->candidates[i].builtin; i++) {
        struct candidate *lender = &plan->candidates[i];
        const struct plugreg_plugin *plugin = candidate_serving(lender);
        if (plugin) {
            const struct loaded *loaded = plugreg_plugin_context(plugin);
            struct loan own = {loaded->serial, loaded->view.library, NULL};
            if (lender->communicators || !plugreg_slot_outlasts_holds_locked(lender->slot))
                return own;
            /* It is idle, so the communicator may have been given a later candidate. */
            loan = loan.library ? loan : own;
        }
        if (!loan.serial && lends_while_empty_locked(lender))
            loan = (struct loan){UNOPENED, NULL, lender};
    }
    return loan;
}

enum plugreg_status kind_lend(const struct kind *kind, struct plugreg_library **library, char **why)
{
    struct plugreg_guard guard = plugreg_read_begin();
    plugreg_lock();
    struct loan loan = find_loan_locked(kind);
    plugreg_unlock();
    if (loan.library)
        plugreg_library_retain(loan.library);
    plugreg_read_end(guard);
    struct opened opened = {.library = loan.library};
    enum plugreg_status status =
        loan.unopened ? candidate_open(loan.unopened, &opened, why) : PLUGREG_OK;
    *library = opened.library;
    return status;
}

enum next_step {
    HOLD,
    LOAD,
    SKIP
};

static enum next_step next_step_locked(const struct candidate *candidate, const char *wanted,
                                       struct loan loan)
{
    const struct findings *findings = &candidate->findings;
    const struct plugreg_plugin *plugin = candidate_serving(candidate);
    /* A live borrower follows its lender through a swap. */
    if (plugin && !(candidate->kind->spec.live && loan.library &&
                    loan.library != plugreg_plugin_library(plugin)))
        return HOLD;
    if (candidate->lender && loan.serial != findings->lender_serial)
        return loan.serial ? LOAD : SKIP;
    const struct note *name = findings->table_name;
    if (findings->failure || (wanted && name && !plugreg_text_alike(wanted, name->text)) ||
        (candidate->lender && !loan.serial) || candidate_is_off(candidate, findings))
        return SKIP;
    return LOAD;
}

struct request {
    struct candidate *candidate;
    const char *wanted;
    uint64_t choices; /* the candidate's, when the load began */
    struct opened opened;
};

/* A slow load must not undo a choice that the host has made since, even one that has gone. */
static bool is_wanted_locked(const void *user)
{
    const struct request *request = user;
    const struct candidate *candidate = request->candidate;
    bool follows_lender = candidate->lender && candidate->kind->spec.live;
    return candidate->findings.choices == request->choices &&
           (follows_lender || !candidate_serving(candidate));
}

/* The name of the table that the candidate would serve; NULL if it has none. */
static const char *name_on_offer(const struct candidate *candidate,
                                 const struct plugreg_library *library)
{
    const struct kind *kind = candidate->kind;
    if (candidate->builtin)
        return candidate->name;
    const void *table =
        plugreg_library_export(library, FOLLOW(kind->plan)->versions, kind->spec.own_symbols).table;
    return table ? table_name(table) : NULL;
}

static enum plugreg_status offer(void *user, char **why)
{
    const struct request *request = user;
    struct candidate *candidate = request->candidate;
    struct note *file = candidate->lender ? NULL : request->opened.name;
    enum plugreg_status status =
        plugreg_slot_offer(FOLLOW(candidate->slot), request->opened.library,
                           file ? file->text : NULL, is_wanted_locked, request, why);
    plugreg_lock();
    if (file && !status && candidate->findings.choices == request->choices)
        file->has_served = true;
    plugreg_unlock();
    return status;
}

static enum plugreg_status publish(struct request *request, char **text)
{
    struct candidate *candidate = request->candidate;
    struct plugreg_library *library = request->opened.library;
    struct plugreg_nccl_step step = {.event = PLUGREG_NCCL_PASSED_OVER, .library = library};
    step.name = request->wanted ? name_on_offer(candidate, library) : NULL;
    if (step.name && !plugreg_text_alike(step.name, request->wanted)) {
        if (library)
            kind_trace(candidate->kind, step);
        return candidate_pass_over(candidate, request->choices, step.name, text);
    }
    struct plugreg_slot *slot;
    enum plugreg_status status = candidate_slot(candidate, &slot, text);
    if (status)
        return status;
    status = exclusive_run(candidate, offer, request, text);
    if (status && library)
        kind_trace(candidate->kind,
                   (struct plugreg_nccl_step){PLUGREG_NCCL_FAILED, NULL, candidate->name, library,
                                              status, message_or_text(*text, status)});
    return status;
}

static enum plugreg_status borrow(struct request *request, struct loan loan, char **text)
{
    const struct candidate *candidate = request->candidate;
    struct plugreg_nccl_step step = {.event = PLUGREG_NCCL_BORROWING, .name = candidate->name};
    kind_trace(candidate->kind, step);
    request->opened.library = loan.library;
    enum plugreg_status status =
        loan.library ? PLUGREG_OK : candidate_open(loan.unopened, &request->opened, text);
    step.event = PLUGREG_NCCL_OPENED;
    step.library = request->opened.library;
    if (!status)
        kind_trace(candidate->kind, step);
    return status;
}

/* In the candidate's gate. */
static enum plugreg_status load(void *user, char **why)
{
    struct request *request = user;
    struct candidate *candidate = request->candidate;
    struct findings *findings = &candidate->findings;
    struct plugreg_guard guard = plugreg_read_begin();
    plugreg_lock();
    struct loan loan = find_loan_locked(candidate->lender);
    bool needed = next_step_locked(candidate, request->wanted, loan) == LOAD;
    request->choices = findings->choices;
    if (needed && candidate->lender)
        *findings = (struct findings){.choices = findings->choices, .lender_serial = loan.serial};
    plugreg_unlock();
    if (needed && loan.library)
        plugreg_library_retain(loan.library);
    plugreg_read_end(guard);
    if (!needed)
        return PLUGREG_OK;

    char *text = NULL;
    enum plugreg_status status = PLUGREG_OK;
    if (candidate->lender)
        status = borrow(request, loan, &text);
    else if (!candidate->builtin)
        status = candidate_open(candidate, &request->opened, &text);
    bool may_pass = request->opened.may_pass;
    if (!status) {
        status = publish(request, &text);
        /* Another adapter may have the slot's name, which is no fault of the plugin's either. */
        may_pass = plugreg_status_may_pass(status) || !FOLLOW(candidate->slot);
    }
    if (status && may_pass)
        plugreg_fail(why, status, "%s", message_or_text(text, status));
    else if (status)
        status = candidate_fail(candidate, request->choices, status, text, why);
    plugreg_library_close(request->opened.library);
    free(text);
    return status;
}

enum plugreg_status candidate_hold(struct candidate *candidate, const char *wanted,
                                   struct plugreg_plugin **plugin, char **refusals, char **why)
{
    bool follows_lender = candidate->lender && candidate->kind->spec.live;
    *plugin = follows_lender ? NULL : plugreg_slot_hold(FOLLOW(candidate->slot));
    /* It goes round again after a load, or if another thread's last release has come between. */
    enum plugreg_status status = PLUGREG_OK;
    while (!*plugin && !status) {
        plugreg_lock();
        enum next_step step =
            next_step_locked(candidate, wanted, find_loan_locked(candidate->lender));
        const struct candidate *rival = step == LOAD ? exclusive_rival_locked(candidate) : NULL;
        plugreg_unlock();
        if (rival)
            plugreg_why_append(refusals,
                               "; '%s' was not tried, since '%s' is in use and one external plugin "
                               "is used at a time",
                               candidate->name, rival->name);
        if (rival || step == SKIP)
            break;
        if (step == HOLD)
            *plugin = plugreg_slot_hold(FOLLOW(candidate->slot));
        else
            status =
                plugreg_gate_run(candidate, PLUGREG_GATE_OPENS, "loading that plugin", load,
                                 &(struct request){.candidate = candidate, .wanted = wanted}, why);
    }
    return status;
}
