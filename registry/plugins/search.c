/*
 * The search among candidates, for slots, NCCL and MPI. Each says which names to try and in what
 * order. This decides when the search must stop, and which failure to report.
 */
#include "registry/plugins/search.h"
#include "registry/base/failure.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_too_long(const char *name)
{
    for (const char *part = name; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length > NAME_MAX)
            return true;
        part += length;
    }
    return strlen(name) >= PATH_MAX;
}

static void add_message(char **messages, const char *text)
{
    plugreg_why_append(messages, "%s%s", *messages ? "; " : "", text);
}

void search_note(struct plugreg_search *search, enum plugreg_status status, bool may_pass,
                 const char *reason)
{
    search->found = !status;
    search->may_pass = may_pass;
    if (!status)
        return;
    if (may_pass || !search->status || search->status == PLUGREG_NOT_FOUND)
        search->status = status;
    add_message(&search->tried, message_or_text(reason, status));
    if (may_pass || status != PLUGREG_NOT_FOUND)
        add_message(&search->failures, message_or_text(reason, status));
}

bool plugreg_search_try(struct plugreg_search *search, const char *format, ...)
{
    if (search_is_over(search))
        return false;
    char *name, *reason = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&name, format, arguments) < 0)
        name = NULL;
    va_end(arguments);

    bool served = false;
    enum plugreg_status status =
        name ? search->attempt(search->user, name, &served, &reason) : PLUGREG_NO_MEMORY;
    /* The length of a name is no shortage: no such file can ever be there. */
    bool may_pass =
        status_may_pass(status, served) && !(status == PLUGREG_LIMIT && is_too_long(name));
    if (may_pass && !status_may_pass(status, false))
        plugreg_why_append(&reason, " (it has served before, so nothing else is tried)");
    search_note(search, status, may_pass, reason);
    free(reason);
    free(name);
    return status == PLUGREG_NOT_FOUND && !may_pass;
}

void plugreg_search_end(struct plugreg_search *search)
{
    free(search->tried);
    free(search->failures);
}
