/* From what the user wrote to an open library. */
#include "adapters/nccl/adapter.h"

struct opening {
    struct candidate *candidate;
    struct opened *opened;
    bool is_chosen; /* by the host, so it has served */
};

void kind_trace(const struct kind *kind, struct plugreg_nccl_step step)
{
    const struct plugreg_nccl_options *options = &kind->nccl->options;
    step.kind = kind->spec.name;
    if (options->trace)
        options->trace(options->user, &step);
}

/* A private copy belongs to a slot, so a live kind needs its slot first. */
static enum plugreg_status open_file(struct candidate *candidate, const char *name, bool has_served,
                                     struct plugreg_library **library, char **why)
{
    const struct kind *kind = candidate->kind;
    plugreg_lock();
    struct plugreg_first_choice *first = candidate->first;
    plugreg_unlock();
    /* All ranks must go on with one build, whatever an upgrade does to the files. */
    if (first && !has_served)
        return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s is not the name that was first chosen",
                            name);
    if (first)
        return plugreg_first_choice_open(first, kind->nccl->registry, kind->spec.library_flags,
                                         library, why);
    if (!kind->spec.live)
        return plugreg_library_open_from(kind->nccl->caller, name, kind->spec.library_flags,
                                         library, why);
    return plugreg_slot_open(FOLLOW(candidate->slot), name, library, why);
}

static enum plugreg_status attempt(void *user, const char *name, bool *served, char **why)
{
    const struct opening *opening = user;
    struct candidate *candidate = opening->candidate;
    struct opened *opened = opening->opened;
    if (!(opened->name = candidate_note(candidate, PLUGREG_OK, name)))
        return fail_no_memory(why);
    plugreg_lock();
    *served = opening->is_chosen || opened->name->has_served;
    plugreg_unlock();
    struct plugreg_nccl_step step = {.event = PLUGREG_NCCL_TRYING, .name = name};
    kind_trace(candidate->kind, step);
    step.status = open_file(candidate, name, *served, &opened->library, why);
    step.event = step.status ? PLUGREG_NCCL_FAILED : PLUGREG_NCCL_OPENED;
    step.library = opened->library;
    step.why = step.status ? message_or_text(*why, step.status) : NULL;
    kind_trace(candidate->kind, step);
    return step.status;
}

/* NCCL's test, which takes libfoo.so.1 and foo.so for short names too. */
static bool is_short_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return !strchr(name, '/') && !(!strncmp(name, "lib", 3) && dot && !strcmp(dot, ".so"));
}

/* The name as it is, then PREFIX-NAME.so for each prefix. NCCL goes on after a broken file. */
static void try_names(struct plugreg_search *search, const struct candidate *candidate)
{
    const char *name = candidate->name;
    if (candidate->source == SOURCE_NAMED)
        plugreg_search_try(search, "%s", name);
    for (const char *const *prefix = is_short_name(name) ? candidate->kind->spec.prefixes : NULL;
         prefix && *prefix; prefix++)
        plugreg_search_try(search, "%s%s%s.so", *prefix, *name ? "-" : "", name);
}

enum plugreg_status candidate_open(struct candidate *candidate, struct opened *opened, char **why)
{
    struct plugreg_slot *slot;
    enum plugreg_status status =
        candidate->kind->spec.live ? candidate_slot(candidate, &slot, why) : PLUGREG_OK;
    opened->may_pass = status;
    if (status)
        return status;
    const struct note *chosen = candidate_findings(candidate).chosen;
    struct plugreg_search search = {.attempt = attempt,
                                    .user = &(struct opening){candidate, opened, chosen}};
    if (chosen)
        plugreg_search_try(&search, "%s", chosen->text);
    else if (plugreg_text_alike(candidate->name, "STATIC_PLUGIN"))
        plugreg_search_try(&search, "%s", PLUGREG_HOST_PROGRAM);
    else
        try_names(&search, candidate);
    plugreg_lock();
    candidate->findings.opened = search.found;
    plugreg_unlock();
    opened->may_pass = search.may_pass;
    if (!search.found) {
        status = search.status ? search.status : PLUGREG_NOT_FOUND;
        plugreg_fail(why, status, "%s",
                     message_or_text(search.failures ? search.failures : search.tried, status));
    }
    plugreg_search_end(&search);
    return status;
}
