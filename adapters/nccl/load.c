/* Fills a candidate's slot: from a library of its own, from a lender's, or with a built-in. */
#include "adapters/nccl/adapter.h"

#include <plugreg/text.h>
#include <plugreg/turn.h>

#include <stdlib.h>
#include <string.h>

/* Stands for a lender whose file has to be opened first. */
#define LOAN_UNOPENED UINT64_MAX

struct loan {
    uint64_t serial;                 /* 0 if there is nothing to borrow */
    struct plugreg_library *library; /* valid in the read section that found it */
    struct candidate *unopened;
};

static struct plugreg_plugin *serving(const struct candidate *candidate, struct plugreg_guard guard)
{
    const struct plugreg_slot *slot = LOAD(candidate->slot);
    return slot ? plugreg_slot_plugin(slot, guard) : NULL;
}

/*
 * As in NCCL, a net library still lends its tuner when NCCL_NET asks for another network. And a
 * live slot can be empty while the borrower's communicator holds the plugin from before a swap.
 */
static bool lends_while_empty(const struct candidate *lender)
{
    return !lender->lender && !LOAD(lender->failure) &&
           (LOAD(lender->table_name) || (lender->kind->spec.live && LOAD(lender->file)));
}

static struct loan find_loan(const struct candidate *borrower, struct plugreg_guard guard)
{
    struct loan loan = {0};
    struct plan *plan = borrower->lender ? LOAD(borrower->lender->plan) : NULL;
    for (size_t i = 0; plan && i < plan->count && !plan->candidates[i].builtin; i++) {
        struct candidate *lender = &plan->candidates[i];
        const struct plugreg_plugin *plugin = serving(lender, guard);
        if (plugin) {
            const struct loaded *loaded = plugreg_plugin_context(plugin);
            return (struct loan){loaded->serial, loaded->view.library, NULL};
        }
        if (!loan.serial && lends_while_empty(lender))
            loan = (struct loan){LOAN_UNOPENED, NULL, lender};
    }
    return loan;
}

enum prospect {
    SERVING,
    LOADABLE,
    HOPELESS
};

static enum prospect assess(const struct candidate *candidate, const char *wanted, struct loan loan,
                            struct plugreg_guard guard)
{
    const struct plugreg_plugin *plugin = serving(candidate, guard);
    /* A live borrower follows its lender through a swap. */
    if (plugin && !(candidate->kind->spec.live && loan.library &&
                    loan.library != plugreg_plugin_library(plugin)))
        return SERVING;
    if (candidate->lender && loan.serial != LOAD(candidate->loan))
        return loan.serial ? LOADABLE : HOPELESS;
    const struct note *name = LOAD(candidate->table_name);
    if (LOAD(candidate->failure) || (wanted && name && !plugreg_text_alike(wanted, name->text)) ||
        (candidate->lender && !loan.serial) ||
        (candidate->source == SOURCE_OFF && !LOAD(candidate->replaced)))
        return HOPELESS;
    return LOADABLE;
}

/* The name of the table that the candidate would serve; NULL if it has none. */
static const char *name_on_offer(const struct candidate *candidate,
                                 const struct plugreg_library *library)
{
    if (candidate->builtin)
        return candidate->name;
    struct plugreg_nccl_table found =
        table_find(candidate->kind, library, LOAD(candidate->kind->plan)->versions);
    return found.table ? found.name : NULL;
}

/* A slot's messages start with its name, which means nothing to someone who set a variable. */
static void drop_slot_name(const struct plugreg_slot *slot, char *text)
{
    const char *name = plugreg_slot_name(slot);
    size_t length = strlen(name);
    if (text && !strncmp(text, name, length) && !strncmp(text + length, ": ", 2))
        memmove(text, text + length + 2, strlen(text + length + 2) + 1);
}

static enum plugreg_status commit(struct candidate *candidate, struct plugreg_plugin *plugin,
                                  char **text)
{
    /* The host, or a thread that tired of waiting, may have filled the slot: theirs stands. */
    struct plugreg_guard guard = plugreg_read_begin();
    bool filled = !candidate->lender && serving(candidate, guard);
    plugreg_read_end(guard);
    const struct note *file =
        filled ? NULL : candidate_note(candidate, PLUGREG_OK, plugreg_plugin_name(plugin));
    if (!file) {
        plugreg_slot_discard(plugin);
        return filled ? PLUGREG_OK : fail_no_memory(text);
    }
    STORE(candidate->file, file);
    /* Only a borrower replaces, to follow its lender. */
    return (candidate->lender ? plugreg_slot_commit : plugreg_slot_fill)(LOAD(candidate->slot),
                                                                         plugin, text);
}

/* `library` is NULL for a built-in; `file` is what it was opened as, or NULL. */
static enum plugreg_status publish(struct candidate *candidate, const char *wanted,
                                   struct plugreg_library *library, const char *file, char **text)
{
    struct plugreg_nccl_step step = {.event = PLUGREG_NCCL_PASSED_OVER, .library = library};
    step.name = wanted ? name_on_offer(candidate, library) : NULL;
    if (step.name && !plugreg_text_alike(step.name, wanted)) {
        if (library)
            kind_trace(candidate->kind, step);
        return candidate_pass_over(candidate, step.name, text);
    }

    struct plugreg_slot *slot;
    struct plugreg_plugin *plugin;
    enum plugreg_status status = candidate_slot(candidate, &slot, text);
    if (status)
        return status;
    status = library ? plugreg_slot_prepare_library(slot, library, file, &plugin, text)
                     : plugreg_slot_prepare(slot, candidate->name, &plugin, text);
    if (!status)
        status = commit(candidate, plugin, text);
    if (!status || status == PLUGREG_FIXED)
        return PLUGREG_OK;
    drop_slot_name(slot, *text);
    step = (struct plugreg_nccl_step){PLUGREG_NCCL_FAILED,
                                      NULL,
                                      candidate->name,
                                      library,
                                      status,
                                      *text ? *text : plugreg_status_text(status)};
    if (library)
        kind_trace(candidate->kind, step);
    return status;
}

static enum plugreg_status borrow(struct candidate *candidate, struct loan loan,
                                  struct plugreg_library **library, char **text)
{
    STORE(candidate->failure, NULL);
    STORE(candidate->table_name, NULL);
    STORE(candidate->loan, loan.serial);
    kind_trace(candidate->kind, (struct plugreg_nccl_step){.event = PLUGREG_NCCL_BORROWING,
                                                           .name = candidate->name});
    *library = loan.library;
    const char *file;
    enum plugreg_status status =
        *library ? PLUGREG_OK : candidate_open(loan.unopened, library, &file, text);
    if (!status)
        kind_trace(candidate->kind, (struct plugreg_nccl_step){.event = PLUGREG_NCCL_OPENED,
                                                               .name = candidate->name,
                                                               .library = *library});
    return status;
}

struct request {
    struct candidate *candidate;
    const char *wanted;
};

static enum plugreg_status load(void *user, char **why)
{
    struct request *request = user;
    struct candidate *candidate = request->candidate;
    struct plugreg_guard guard = plugreg_read_begin();
    struct loan loan = find_loan(candidate, guard);
    bool needed = assess(candidate, request->wanted, loan, guard) == LOADABLE;
    if (needed && loan.library)
        plugreg_library_retain(loan.library);
    plugreg_read_end(guard);
    if (!needed)
        return PLUGREG_OK;

    struct plugreg_library *library = NULL;
    const char *file = NULL;
    char *text = NULL;
    enum plugreg_status status = PLUGREG_OK;
    if (candidate->lender)
        status = borrow(candidate, loan, &library, &text);
    else if (!candidate->builtin)
        status = candidate_open(candidate, &library, &file, &text);
    if (!status)
        status = publish(candidate, request->wanted, library, file, &text);
    if (status)
        status = candidate_fail(candidate, status, text ? text : plugreg_status_text(status), why);
    plugreg_library_close(library);
    free(text);
    return status;
}

enum plugreg_status candidate_hold(struct candidate *candidate, const char *wanted,
                                   struct plugreg_plugin **plugin, char **why)
{
    struct request request = {candidate, wanted};
    /* It goes round again only if another thread's last release has just emptied the slot. */
    for (;;) {
        struct plugreg_guard guard = plugreg_read_begin();
        enum prospect prospect = assess(candidate, wanted, find_loan(candidate, guard), guard);
        *plugin = prospect == SERVING ? plugreg_slot_hold(LOAD(candidate->slot)) : NULL;
        plugreg_read_end(guard);
        if (*plugin || prospect == HOPELESS)
            return PLUGREG_OK;
        enum plugreg_status status =
            plugreg_take_turn(candidate, PLUGREG_TURN_LOAD, load, &request, why);
        if (status)
            return status;
    }
}
