/* What the host or the plugreg command puts into a slot is that candidate from then on. */
#include "adapters/nccl/adapter.h"

bool candidate_has_own_file(const struct candidate *candidate)
{
    return !candidate->lender && !candidate->builtin;
}

/* Its slot must be empty. */
static void drop_kept_locked(struct candidate *candidate)
{
    if (candidate->kept) {
        plugreg_slot_release_retired_locked(candidate->kept);
        PUBLISH(candidate->kept, NULL);
    }
}

/* The live borrowers then borrow anew, and so do theirs. Communicators keep what they have. */
static void recall_loans_locked(const struct kind *lender, bool drops_kept)
{
    CANDIDATES_EACH (borrower, lender->nccl) {
        if (borrower->lender != lender || !borrower->kind->spec.live)
            continue;
        bool may_have_lent = borrower->findings.has_served;
        borrower->findings = (struct findings){.choices = borrower->findings.choices + 1};
        if (candidate_serving(borrower)) {
            plugreg_slot_vacate_locked(borrower->slot);
            may_have_lent = true;
        }
        if (may_have_lent)
            recall_loans_locked(borrower->kind, drops_kept);
        if (drops_kept)
            drop_kept_locked(borrower);
    }
}

void choice_note_published_locked(void *user, const struct plugreg_plugin *plugin, bool offered)
{
    struct candidate *candidate = user;
    struct findings *findings = &candidate->findings;
    struct loaded *loaded = plugreg_plugin_context(plugin);
    bool is_new_choice = !offered && candidate_has_own_file(candidate);
    if (is_new_choice)
        *findings = (struct findings){.chosen = loaded->file, .choices = findings->choices + 1};
    if (loaded->first && (!offered || !candidate->first)) {
        plugreg_first_choice_replace(&candidate->first, loaded->first);
        loaded->first = NULL;
    }
    findings->has_served = true;
    loaded->choices = findings->choices;
    /* What is kept stays so until the next acquire has moved the hold. */
    if (is_new_choice)
        recall_loans_locked(candidate->kind, false);
}

enum plugreg_status choice_check_locked(void *user, bool loads, char **why)
{
    const struct candidate *candidate = user;
    if (candidate->builtin)
        return plugreg_fail(why, PLUGREG_REFUSED, "it is built in; swap %s.%s instead",
                            candidate->kind->nccl->options.name, candidate->kind->spec.name);
    if (candidate->lender)
        return plugreg_fail(why, PLUGREG_REFUSED,
                            "it follows its lender; swap %s.%s or %s.%s instead",
                            candidate->kind->nccl->options.name, candidate->name,
                            candidate->kind->nccl->options.name, candidate->kind->spec.name);
    const struct candidate *rival =
        loads && !candidate->kind->spec.live ? exclusive_rival_locked(candidate) : NULL;
    return rival ? plugreg_fail(why, PLUGREG_IN_USE,
                                "'%s' is in use, and one external plugin is used at a time",
                                rival->name)
                 : PLUGREG_OK;
}

const char *choice_get_locked(void *user)
{
    const struct findings *findings = &((const struct candidate *)user)->findings;
    return findings->chosen ? findings->chosen->text : findings->is_off ? "" : NULL;
}

/* A file that was chosen before still has its note, so this cannot fail. */
void choice_set_locked(void *user, const char *choice)
{
    struct candidate *candidate = user;
    candidate->findings = (struct findings){
        .chosen =
            choice && *choice ? candidate_find_note_locked(candidate, PLUGREG_OK, choice) : NULL,
        .is_off = choice && !*choice,
        .choices = candidate->findings.choices + 1};
    drop_kept_locked(candidate);
    recall_loans_locked(candidate->kind, true);
}

bool choice_has_failed_locked(void *user)
{
    return ((const struct candidate *)user)->findings.failure;
}
