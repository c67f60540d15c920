#include "adapters/mpi/ranks/tally.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ELLIPSIS "..."

enum form {
    FORM_ABSENT,
    FORM_UNSET,
    FORM_WHOLE,
    FORM_SHORTENED
};

/* What a rank says of its text before it sends it. */
struct label {
    uint64_t hash;
    uint32_t length, form;
};

/* The ranks that have one label. */
struct party {
    struct label label;
    int first_rank, last_rank, rank_count;
    size_t range_count;
    struct plugreg_rank_range *next_range;
    char *text;
};

struct parties {
    size_t count;
    struct party *each;
    uint32_t *of_rank;
};

static struct label label_of(const char *text, bool absent)
{
    if (!text)
        return (struct label){.form = absent ? FORM_ABSENT : FORM_UNSET};
    size_t length = strlen(text);
    return (struct label){XXH3_64bits(text, length), (uint32_t)MIN(length, PLUGREG_REPORT_TEXT_MAX),
                          length > PLUGREG_REPORT_TEXT_MAX ? FORM_SHORTENED : FORM_WHOLE};
}

static size_t length_of(struct label label)
{
    return MIN(label.length, PLUGREG_REPORT_TEXT_MAX);
}

/* Sorts the ranks into parties through a hash table, whose cells hold a party's index plus one. */
static bool form_parties(const struct label *labels, size_t ranks, struct parties *parties)
{
    size_t cell_count = 2 * ranks;
    uint32_t *cells = calloc(cell_count, sizeof *cells);
    parties->each = reallocarray(NULL, ranks, sizeof *parties->each);
    parties->of_rank = reallocarray(NULL, ranks, sizeof *parties->of_rank);
    bool fits = cells && parties->each && parties->of_rank;
    for (int rank = 0; fits && (size_t)rank < ranks; rank++) {
        const struct label *label = &labels[rank];
        size_t cell = label->hash % cell_count;
        while (cells[cell] &&
               memcmp(&parties->each[cells[cell] - 1].label, label, sizeof *label) != 0)
            cell = (cell + 1) % cell_count;
        if (!cells[cell]) {
            parties->each[parties->count++] = (struct party){.label = *label, .first_rank = rank};
            cells[cell] = (uint32_t)parties->count;
        }
        parties->of_rank[rank] = cells[cell] - 1;
        struct party *party = &parties->each[cells[cell] - 1];
        party->range_count += !party->rank_count++ || party->last_rank != rank - 1;
        party->last_rank = rank;
    }
    free(cells);
    return fits;
}

/* Makes the holdings with their ranges, and room for their texts. */
static struct plugreg_holding *lay_out(const struct parties *parties, size_t ranks)
{
    size_t range_count = 0, text_size = 0;
    for (size_t i = 0; i < parties->count; i++) {
        range_count += parties->each[i].range_count;
        text_size += length_of(parties->each[i].label) + sizeof ELLIPSIS;
    }
    size_t size = parties->count * sizeof(struct plugreg_holding) +
                  range_count * sizeof(struct plugreg_rank_range) + text_size;
    struct plugreg_holding *holdings = size ? calloc(1, size) : NULL;
    if (!holdings)
        return NULL;
    struct plugreg_rank_range *ranges = (struct plugreg_rank_range *)(holdings + parties->count);
    char *text = (char *)(ranges + range_count);
    for (size_t i = 0; i < parties->count; i++) {
        struct party *party = &parties->each[i];
        uint32_t form = party->label.form;
        holdings[i] =
            (struct plugreg_holding){form >= FORM_WHOLE ? text : NULL, form == FORM_ABSENT,
                                     party->rank_count, party->range_count, ranges};
        party->next_range = ranges;
        party->text = text;
        if (form == FORM_SHORTENED)
            memcpy(text + length_of(party->label), ELLIPSIS, sizeof ELLIPSIS);
        ranges += party->range_count;
        text += length_of(party->label) + sizeof ELLIPSIS;
    }
    for (int rank = 0; (size_t)rank < ranks; rank++) {
        struct party *party = &parties->each[parties->of_rank[rank]];
        if (rank == 0 || parties->of_rank[rank - 1] != parties->of_rank[rank])
            (party->next_range++)->first = rank;
        party->next_range[-1].last = rank;
    }
    return holdings;
}

/* Sends our text a part at a time, and keeps that of each party's first rank. */
static enum plugreg_status gather_texts(struct plugreg_group *group, const char *text,
                                        size_t length, size_t longest,
                                        const struct parties *parties, char **why)
{
    for (size_t at = 0; at < longest; at += PLUGREG_GROUP_PART_MAX) {
        char part[PLUGREG_GROUP_PART_MAX] = {0};
        size_t size = MIN(sizeof part, longest - at);
        if (text && at < length)
            memcpy(part, text + at, MIN(size, length - at));
        enum plugreg_status status = group_gather(group, part, size, why);
        if (status)
            return status;
        for (size_t i = 0; i < parties->count; i++) {
            const struct party *party = &parties->each[i];
            if (at < length_of(party->label))
                memcpy(party->text + at, (char *)group->all + (size_t)party->first_rank * size,
                       MIN(size, length_of(party->label) - at));
        }
    }
    return PLUGREG_OK;
}

static int most_common_first(const void *left, const void *right)
{
    const struct plugreg_holding *a = left, *b = right;
    return a->rank_count != b->rank_count ? b->rank_count - a->rank_count
                                          : a->ranges->first - b->ranges->first;
}

enum plugreg_status tally_take(struct plugreg_group *group, const char *text, bool absent,
                               struct tally *tally, char **why)
{
    *tally = (struct tally){0};
    struct label mine = label_of(text, absent);
    enum plugreg_status status = group_gather(group, &mine, sizeof mine, why);
    if (status)
        return status;
    const struct label *labels = group->all;
    struct parties parties = {0};
    struct plugreg_holding *holdings =
        form_parties(labels, group->ranks, &parties) ? lay_out(&parties, group->ranks) : NULL;
    if (!holdings)
        parties.count = 0;
    size_t longest = 0;
    for (size_t rank = 0; rank < group->ranks; rank++)
        longest = MAX(longest, length_of(labels[rank]));
    status = gather_texts(group, text, mine.length, longest, &parties, why);
    if (!status && holdings) {
        qsort(holdings, parties.count, sizeof *holdings, most_common_first);
        *tally = (struct tally){parties.count, holdings};
    } else {
        free(holdings);
    }
    free(parties.each);
    free(parties.of_rank);
    return status;
}
