/* From what the user wrote to an open library. */
#include "adapters/nccl/adapter.h"

#include <plugreg/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct search {
    struct candidate *candidate;
    struct plugreg_library *library;
    const struct note *name;    /* the last one tried */
    enum plugreg_status status; /* a file that is there and fails outranks those that are not */
    char *text;
};

void kind_trace(const struct kind *kind, struct plugreg_nccl_step step)
{
    const struct plugreg_nccl_options *options = &kind->nccl->options;
    step.kind = kind->spec.name;
    if (options->trace)
        options->trace(options->user, &step);
}

static bool is_over(const struct search *search)
{
    return search->library || failure_is_transient(search->status);
}

static void try_name(struct search *search, const char *name)
{
    const struct kind *kind = search->candidate->kind;
    if (!(search->name = candidate_note(search->candidate, PLUGREG_OK, name))) {
        search->status = PLUGREG_NO_MEMORY;
        return;
    }
    unsigned flags = kind->spec.library_flags;
    if (kind->spec.live && strcmp(name, PLUGREG_HOST_PROGRAM) != 0)
        flags |= PLUGREG_LIBRARY_PRIVATE_COPY;
    kind_trace(kind, (struct plugreg_nccl_step){.event = PLUGREG_NCCL_TRYING, .name = name});
    char *why = NULL;
    enum plugreg_status status =
        plugreg_library_open_from(kind->nccl->caller, name, flags, &search->library, &why);
    if (!status) {
        kind_trace(kind, (struct plugreg_nccl_step){.event = PLUGREG_NCCL_OPENED,
                                                    .name = name,
                                                    .library = search->library});
        return;
    }
    const char *reason = why ? why : plugreg_status_text(status);
    kind_trace(kind,
               (struct plugreg_nccl_step){
                   .event = PLUGREG_NCCL_FAILED, .name = name, .status = status, .why = reason});
    search->library = NULL;
    if (search->status == PLUGREG_NOT_FOUND && status != PLUGREG_NOT_FOUND) {
        free(search->text);
        search->text = NULL;
    }
    if (search->status == PLUGREG_NOT_FOUND || status != PLUGREG_NOT_FOUND)
        plugreg_why_append(&search->text, "%s%s", search->text ? "; " : "", reason);
    if (search->status == PLUGREG_NOT_FOUND || failure_is_transient(status))
        search->status = status;
    free(why);
}

/* PREFIX-NAME.so for each prefix; PREFIX.so if the name is empty. */
static void try_prefixes(struct search *search, const char *name)
{
    for (const char *const *prefix = search->candidate->kind->spec.prefixes;
         prefix && *prefix && !is_over(search); prefix++) {
        char *file;
        if (asprintf(&file, "%s%s%s.so", *prefix, *name ? "-" : "", name) < 0) {
            search->status = PLUGREG_NO_MEMORY;
            return;
        }
        try_name(search, file);
        free(file);
    }
}

/* NCCL's test, which takes libfoo.so.1 and foo.so for short names too. */
static bool is_short_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return !strchr(name, '/') && !(!strncmp(name, "lib", 3) && dot && !strcmp(dot, ".so"));
}

enum plugreg_status candidate_open(struct candidate *candidate, struct plugreg_library **library,
                                   const char **name, char **why)
{
    struct search search = {.candidate = candidate, .status = PLUGREG_NOT_FOUND};
    if (LOAD(candidate->replaced)) {
        try_name(&search, LOAD(candidate->file)->text);
    } else if (plugreg_text_alike(candidate->name, "STATIC_PLUGIN")) {
        try_name(&search, PLUGREG_HOST_PROGRAM);
    } else {
        if (candidate->source == SOURCE_NAMED)
            try_name(&search, candidate->name);
        if (is_short_name(candidate->name))
            try_prefixes(&search, candidate->name);
    }
    *library = search.library;
    STORE(candidate->opened, search.library != NULL);
    enum plugreg_status status = PLUGREG_OK;
    if (search.library)
        *name = search.name->text;
    else
        status = plugreg_fail(why, search.status, "%s",
                              search.text && search.status != PLUGREG_NO_MEMORY
                                  ? search.text
                                  : plugreg_status_text(search.status));
    free(search.text);
    return status;
}
