/* What the core needs of the search among candidates, beside what plugreg/adapter.h has. */
#ifndef REGISTRY_PLUGINS_SEARCH_H
#define REGISTRY_PLUGINS_SEARCH_H

#include <plugreg/adapter.h>

static inline bool search_is_over(const struct plugreg_search *search)
{
    return search->found || search->may_pass;
}

/* Counts an attempt that the caller made itself. `reason` may be NULL. */
void search_note(struct plugreg_search *search, enum plugreg_status status, bool may_pass,
                 const char *reason);

#endif
