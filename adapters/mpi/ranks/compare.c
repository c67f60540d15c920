#include "adapters/mpi/ranks/compare.h"
#include "registry/base/array.h"

#include "adapters/mpi/ranks/tally.h"

#include <stdlib.h>
#include <string.h>

/* The ranks walk their lists together. What lies before each one's cursor has been dealt with. */
struct walk {
    struct plugreg_group *group;
    const struct facts *facts;
    size_t cursor;
    uint64_t longest; /* the most facts that any rank has */
    struct plugreg_difference *found;
    size_t count;
    bool out_of_memory;
};

static enum plugreg_status same_ahead(struct walk *walk, uint64_t count, bool *same, char **why)
{
    struct span span;
    uint64_t mine = facts_fingerprint(walk->facts, walk->cursor, count);
    enum plugreg_status status = group_span(walk->group, mine, &span, why);
    *same = span.least == span.most;
    return status;
}

/* Bisects for the longest run that is the same everywhere, given that the whole rest is not. */
static enum plugreg_status skip_same(struct walk *walk, char **why)
{
    uint64_t same_count = 0, different_count = walk->longest;
    while (different_count - same_count > 1) {
        uint64_t middle = same_count + (different_count - same_count) / 2;
        bool same;
        enum plugreg_status status = same_ahead(walk, middle, &same, why);
        if (status)
            return status;
        *(same ? &same_count : &different_count) = middle;
    }
    size_t left = walk->facts->count - walk->cursor;
    walk->cursor += same_count < left ? (size_t)same_count : left;
    return PLUGREG_OK;
}

static char *copy_title(struct tally titles)
{
    for (size_t i = 0; i < titles.count; i++)
        if (titles.holdings[i].text && strchr(titles.holdings[i].text, ' '))
            return strdup(titles.holdings[i].text);
    return NULL;
}

/* Takes over the block of `values`. */
static void keep(struct walk *walk, struct tally titles, struct tally values)
{
    struct plugreg_difference *found = array_with_room(walk->found, walk->count, sizeof *found);
    walk->found = found ? found : walk->found;
    char *name = found && values.holdings ? copy_title(titles) : NULL;
    if (!name) {
        walk->out_of_memory = true;
        free(values.holdings);
        return;
    }
    const char *kind = strsep(&name, " ");
    walk->found[walk->count++] =
        (struct plugreg_difference){kind, name, values.count, values.holdings};
}

/* The next facts are not all the same, so the least of them is missing somewhere, or differs. */
static enum plugreg_status take_difference(struct walk *walk, char **why)
{
    const struct facts *facts = walk->facts;
    const struct fact *fact = walk->cursor < facts->count ? &facts->each[walk->cursor] : NULL;
    struct span keys;
    enum plugreg_status status = group_span(walk->group, fact ? fact->key : UINT64_MAX, &keys, why);
    if (fact && fact->key == keys.least)
        walk->cursor++;
    else
        fact = NULL;
    struct tally titles = {0}, values;
    if (!status)
        status = tally_take(walk->group, fact ? fact->title : NULL, !fact, &titles, why);
    if (!status)
        status = tally_take(walk->group, fact ? fact->value : NULL, !fact, &values, why);
    if (!status)
        keep(walk, titles, values);
    free(titles.holdings);
    return status;
}

static int by_kind_and_name(const void *left, const void *right)
{
    const struct plugreg_difference *a = left, *b = right;
    int order = strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->name, b->name);
}

static void free_differences(const struct plugreg_difference *differences, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free((void *)differences[i].kind);
        free((void *)differences[i].holdings);
    }
    free((void *)differences);
}

enum plugreg_status compare_facts(struct plugreg_group *group, const struct facts *facts,
                                  struct plugreg_report **report, char **why)
{
    uint64_t limit = group->received + PLUGREG_REPORT_BYTES_MAX;
    struct span counts;
    enum plugreg_status status = group_span(group, facts->count, &counts, why);
    struct walk walk = {.group = group, .facts = facts, .longest = counts.most};
    bool same = false;
    while (!status && !same && group->received < limit) {
        status = skip_same(&walk, why);
        if (!status)
            status = take_difference(&walk, why);
        if (!status)
            status = same_ahead(&walk, walk.longest, &same, why);
    }
    *report = status || walk.out_of_memory ? NULL : malloc(sizeof **report);
    if (!*report) {
        free_differences(walk.found, walk.count);
        return status;
    }
    if (walk.count)
        qsort(walk.found, walk.count, sizeof *walk.found, by_kind_and_name);
    **report = (struct plugreg_report){walk.count, walk.found, .incomplete = !same};
    return PLUGREG_OK;
}

void plugreg_report_free(struct plugreg_report *report)
{
    if (report)
        free_differences(report->differences, report->count);
    free(report);
}
