/* Finds where the facts of several checks differ. */
#include "cli/agree.h"

#include <stdlib.h>

const char *const agree_kinds[] = {"library", "parameter", "plugin", NULL};

static bool is_listed(const char **names, const char *name)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

static void add_rank(struct plugreg_holding *holding, int rank)
{
    struct plugreg_rank_range *ranges = (struct plugreg_rank_range *)holding->ranges;
    if (!holding->rank_count++ || ranges[holding->range_count - 1].last != rank - 1) {
        holding->ranges = ranges = cli_grow(ranges, holding->range_count, sizeof *ranges);
        ranges[holding->range_count++].first = rank;
    }
    ranges[holding->range_count - 1].last = rank;
}

static int most_common_first(const void *left, const void *right)
{
    const struct plugreg_holding *a = left, *b = right;
    return a->rank_count != b->rank_count ? b->rank_count - a->rank_count
                                          : a->ranges->first - b->ranges->first;
}

static bool is_same(const char *a, const char *b)
{
    return a == b || (a && b && !strcmp(a, b));
}

static struct plugreg_difference tally(json_t *const *facts, int ranks, const char *kind,
                                       const char *name)
{
    struct plugreg_holding *holdings = NULL;
    size_t count = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const char *text = cli_text_at(json_object_get(facts[rank], kind), name);
        size_t at = 0;
        while (at < count && !is_same(holdings[at].text, text))
            at++;
        if (at == count) {
            holdings = cli_grow(holdings, count++, sizeof *holdings);
            holdings[at].text = text;
        }
        add_rank(&holdings[at], rank);
    }
    if (count)
        qsort(holdings, count, sizeof *holdings, most_common_first);
    return (struct plugreg_difference){kind, cli_format("%s", name), count, holdings};
}

static int by_kind_and_name(const void *left, const void *right)
{
    const struct plugreg_difference *a = left, *b = right;
    int order = strcmp(a->kind, b->kind);
    return order ? order : strcmp(a->name, b->name);
}

const struct plugreg_report *agree_tally(json_t *const *facts, int ranks, const char **per_host)
{
    struct plugreg_difference *differences = NULL;
    size_t count = 0;
    for (const char *const *kind = agree_kinds; *kind; kind++) {
        json_t *names = json_object();
        for (int rank = 0; rank < ranks && !is_listed(per_host, *kind); rank++)
            if (!rank || facts[rank] != facts[rank - 1])
                json_object_update(names, json_object_get(facts[rank], *kind));
        for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
            const char *name = json_object_iter_key(at);
            struct plugreg_difference difference = tally(facts, ranks, *kind, name);
            if (difference.holding_count < 2 || is_listed(per_host, name))
                continue;
            differences = cli_grow(differences, count, sizeof *differences);
            differences[count++] = difference;
        }
        json_decref(names);
    }
    if (!count)
        return NULL;
    qsort(differences, count, sizeof *differences, by_kind_and_name);
    struct plugreg_report *report = cli_alloc(1, sizeof *report);
    *report = (struct plugreg_report){.count = count, .differences = differences};
    return report;
}
