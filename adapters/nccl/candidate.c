/* What is remembered about a candidate, so that later acquires need not ask the loader. */
#include "adapters/nccl/adapter.h"

#include <plugreg/turn.h>

#include <stdlib.h>

const struct note *candidate_note(struct candidate *candidate, enum plugreg_status status,
                                  const char *text)
{
    struct note *first = LOAD(candidate->notes), *note;
    for (note = first; note; note = note->next)
        if (note->status == status && !strcmp(note->text, text))
            return note;
    size_t size = strlen(text) + 1;
    if (!(note = malloc(sizeof *note + size)))
        return NULL;
    *note = (struct note){.next = first, .status = status};
    memcpy(note->text, text, size);
    while (!__atomic_compare_exchange_n(&candidate->notes, &note->next, note, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
    return note;
}

bool failure_is_transient(enum plugreg_status status)
{
    return status == PLUGREG_NO_MEMORY || status == PLUGREG_SYSTEM ||
           status == PLUGREG_BACKLOG_FULL || status == PLUGREG_TIMEOUT ||
           status == PLUGREG_WOULD_DEADLOCK || status == PLUGREG_UNAVAILABLE ||
           status == PLUGREG_EXISTS;
}

bool failure_is_visible(const struct candidate *candidate, enum plugreg_status status)
{
    return candidate->source == SOURCE_NAMED || LOAD(candidate->replaced) ||
           (candidate->source == SOURCE_DEFAULT && status != PLUGREG_NOT_FOUND);
}

static enum plugreg_log_level level_of(const struct candidate *candidate,
                                       enum plugreg_status status)
{
    if (failure_is_visible(candidate, status))
        return candidate->kind->nccl->options.strict ? PLUGREG_LOG_ERROR : PLUGREG_LOG_WARNING;
    /* Most net libraries are no tuner; but one that is, and fails, is news. */
    if (candidate->source == SOURCE_BORROWED && status == PLUGREG_INIT_FAILED)
        return PLUGREG_LOG_WARNING;
    return PLUGREG_LOG_INFO;
}

enum plugreg_status candidate_fail(struct candidate *candidate, enum plugreg_status status,
                                   const char *text, char **why)
{
    const struct kind *kind = candidate->kind;
    if (!text)
        return fail_no_memory(why);
    if (failure_is_transient(status))
        return plugreg_fail(why, status, "%s", text);

    char *whole = NULL;
    if (candidate->source == SOURCE_NAMED && !LOAD(candidate->replaced))
        plugreg_fail(&whole, status, "%s names '%s': %s", kind->spec.variable, candidate->name,
                     text);
    else
        whole = strdup(text);
    const struct note *note = whole ? candidate_note(candidate, status, whole) : NULL;
    free(whole);
    if (!note)
        return fail_no_memory(why);
    if (__atomic_exchange_n(&candidate->failure, note, __ATOMIC_ACQ_REL) != note)
        plugreg_log(kind->nccl->registry, level_of(candidate, status), kind->spec.name, "%s",
                    note->text);
    return PLUGREG_OK;
}

enum plugreg_status candidate_pass_over(struct candidate *candidate, const char *name, char **why)
{
    const struct note *note = candidate_note(candidate, PLUGREG_OK, name);
    if (!note)
        return fail_no_memory(why);
    STORE(candidate->table_name, note);
    return PLUGREG_OK;
}

static bool is_remembered(const struct candidate *candidate, const struct plugreg_plugin *plugin)
{
    const struct note *file = LOAD(candidate->file);
    return file && !strcmp(file->text, plugreg_plugin_name(plugin));
}

/* In a turn, and of the plugin that serves now: a slow thread must not undo a later swap. */
static enum plugreg_status remember_replacement(void *user, char **why)
{
    struct candidate *candidate = user;
    struct plugreg_plugin *plugin = plugreg_slot_pin(LOAD(candidate->slot));
    enum plugreg_status status = PLUGREG_OK;
    if (plugin && !is_remembered(candidate, plugin)) {
        const struct note *file =
            candidate_note(candidate, PLUGREG_OK, plugreg_plugin_name(plugin));
        if (file) {
            STORE(candidate->file, file);
            STORE(candidate->replaced, true);
            STORE(candidate->table_name, NULL);
        } else {
            status = fail_no_memory(why);
        }
    }
    plugreg_plugin_unpin(plugin);
    return status;
}

enum plugreg_status candidate_remember(struct candidate *candidate,
                                       const struct plugreg_plugin *plugin, char **why)
{
    if (candidate->lender || candidate->builtin || is_remembered(candidate, plugin))
        return PLUGREG_OK;
    return plugreg_take_turn(candidate, PLUGREG_TURN_LOAD, remember_replacement, candidate, why);
}
