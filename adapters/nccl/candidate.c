/* What is remembered about a candidate. */
#include "adapters/nccl/adapter.h"

#include <stdlib.h>

struct findings candidate_findings(const struct candidate *candidate)
{
    plugreg_lock();
    struct findings findings = candidate->findings;
    plugreg_unlock();
    return findings;
}

bool candidate_is_off(const struct candidate *candidate, const struct findings *findings)
{
    return findings->is_off || (candidate->source == SOURCE_OFF && !findings->chosen);
}

struct note *candidate_find_note_locked(const struct candidate *candidate,
                                        enum plugreg_status status, const char *text)
{
    struct note *note = candidate->notes;
    while (note && (note->status != status || strcmp(note->text, text) != 0))
        note = note->next;
    return note;
}

struct note *candidate_note(struct candidate *candidate, enum plugreg_status status,
                            const char *text)
{
    size_t size = strlen(text) + 1;
    plugreg_lock();
    struct note *note = candidate_find_note_locked(candidate, status, text);
    if (!note && (note = malloc(sizeof *note + size))) {
        *note = (struct note){.next = candidate->notes, .status = status};
        memcpy(note->text, text, size);
        candidate->notes = note;
    }
    plugreg_unlock();
    return note;
}

bool failure_is_visible(const struct candidate *candidate, const struct findings *findings,
                        enum plugreg_status status)
{
    return candidate->source == SOURCE_NAMED || findings->chosen ||
           (candidate->source == SOURCE_DEFAULT && status != PLUGREG_NOT_FOUND);
}

static enum plugreg_log_level level_of(const struct candidate *candidate,
                                       const struct findings *findings, enum plugreg_status status)
{
    if (failure_is_visible(candidate, findings, status))
        return candidate->kind->nccl->options.strict ? PLUGREG_LOG_ERROR : PLUGREG_LOG_WARNING;
    /* Most net libraries are no tuner. One that is, and then fails, is worth a warning. */
    if (candidate->source == SOURCE_BORROWED && status == PLUGREG_INIT_FAILED)
        return PLUGREG_LOG_WARNING;
    return PLUGREG_LOG_INFO;
}

/* True if that changed *finding. */
static bool remember(struct candidate *candidate, uint64_t choices, const struct note **finding,
                     const struct note *note)
{
    plugreg_lock();
    bool is_new = candidate->findings.choices == choices && *finding != note;
    if (is_new)
        *finding = note;
    plugreg_unlock();
    return is_new;
}

enum plugreg_status candidate_fail(struct candidate *candidate, uint64_t choices,
                                   enum plugreg_status status, const char *text, char **why)
{
    const struct kind *kind = candidate->kind;
    struct findings findings = candidate_findings(candidate);
    char *whole = NULL;
    if (text && candidate->source == SOURCE_NAMED && !findings.chosen)
        plugreg_fail(&whole, status, "%s names '%s': %s", kind->spec.variable, candidate->name,
                     text);
    else if (text)
        whole = strdup(text);
    const struct note *note = whole ? candidate_note(candidate, status, whole) : NULL;
    free(whole);
    if (!note)
        return fail_no_memory(why);
    if (remember(candidate, choices, &candidate->findings.failure, note))
        plugreg_log(kind->nccl->registry, level_of(candidate, &findings, status), kind->spec.name,
                    "%s", note->text);
    return PLUGREG_OK;
}

enum plugreg_status candidate_pass_over(struct candidate *candidate, uint64_t choices,
                                        const char *name, char **why)
{
    const struct note *note = candidate_note(candidate, PLUGREG_OK, name);
    if (!note)
        return fail_no_memory(why);
    remember(candidate, choices, &candidate->findings.table_name, note);
    return PLUGREG_OK;
}
