#include "adapters/mpi/ranks/report.h"

#include <plugreg/text.h>

#include <stdlib.h>

/* What a person can take in. The text counts the rest, and the report's data has it all. */
#define RANGES_SHOWN 12
#define VALUES_SHOWN 8
#define DIFFERENCES_IN_A_MESSAGE 16

static int width_of(struct plugreg_rank_range range)
{
    return range.last - range.first + 1;
}

static void print_range(const char *before, struct plugreg_rank_range range, FILE *stream)
{
    fprintf(stream, "%s%d", before, range.first);
    if (range.last != range.first)
        fprintf(stream, "-%d", range.last);
}

/* How many ranges from the first on are equally wide and evenly spaced, as one GPU a node gives. */
static size_t regular_run(const struct plugreg_rank_range *ranges, size_t count)
{
    size_t run = 1;
    while (run < count && width_of(ranges[run]) == width_of(ranges[0]) &&
           ranges[run].first - ranges[run - 1].first == ranges[1].first - ranges[0].first)
        run++;
    return run;
}

/* "rank 3", "ranks 0-2,5" or "ranks 0,8,...,99992". */
static void print_ranks(const struct plugreg_holding *holding, FILE *stream)
{
    const struct plugreg_rank_range *ranges = holding->ranges;
    fputs(holding->rank_count == 1 ? "rank" : "ranks", stream);
    size_t at = 0;
    for (size_t shown = 0; at < holding->range_count && shown < RANGES_SHOWN; shown++) {
        size_t run = regular_run(ranges + at, holding->range_count - at);
        print_range(at ? "," : " ", ranges[at], stream);
        if (run > 4) {
            print_range(",", ranges[at + 1], stream);
            print_range(",...,", ranges[at + run - 1], stream);
            shown += 2;
        }
        at += run > 4 ? run : 1;
    }
    int rest = 0;
    for (; at < holding->range_count; at++)
        rest += width_of(ranges[at]);
    if (rest)
        fprintf(stream, " and %d more", rest);
}

static void print_rest(const char *noun, const struct plugreg_holding *holdings, size_t first,
                       size_t count, FILE *stream)
{
    size_t values = 0;
    int ranks = 0;
    for (size_t i = first; i < count; i++) {
        values++;
        ranks += holdings[i].rank_count;
    }
    if (values)
        fprintf(stream, ", and %zu more %s%s on %d rank%s", values, noun, values > 1 ? "s" : "",
                ranks, ranks > 1 ? "s" : "");
}

static void print_difference(const struct plugreg_difference *difference, FILE *stream)
{
    plugreg_text_print(difference->kind, stream);
    putc(' ', stream);
    plugreg_text_print(difference->name, stream);
    for (size_t i = 0; i < difference->holding_count && i < VALUES_SHOWN; i++) {
        const struct plugreg_holding *holding = &difference->holdings[i];
        fputs(i ? ", " : " is ", stream);
        if (holding->text) {
            putc('"', stream);
            plugreg_text_print(holding->text, stream);
            putc('"', stream);
        } else {
            fputs(holding->absent ? "absent" : "unset", stream);
        }
        fputs(" on ", stream);
        print_ranks(holding, stream);
    }
    print_rest("value", difference->holdings, VALUES_SHOWN, difference->holding_count, stream);
}

void plugreg_report_print(const struct plugreg_report *report, FILE *stream)
{
    for (size_t i = 0; report && i < report->count; i++) {
        print_difference(&report->differences[i], stream);
        putc('\n', stream);
    }
    if (report && report->incomplete)
        fputs("and more differences than one report holds\n", stream);
}

static char *close_text(FILE *stream, char **text)
{
    bool failed = ferror(stream);
    if (!fclose(stream) && !failed)
        return *text;
    free(*text);
    return NULL;
}

char *report_text(const struct plugreg_report *report)
{
    char *text = NULL;
    size_t size, shown = 0;
    FILE *stream = report ? open_memstream(&text, &size) : NULL;
    if (!stream)
        return NULL;
    for (; shown < report->count && shown < DIFFERENCES_IN_A_MESSAGE; shown++) {
        fputs(shown ? "; " : "", stream);
        print_difference(&report->differences[shown], stream);
    }
    if (shown < report->count || report->incomplete)
        fprintf(stream, "; and %s%zu more", report->incomplete ? "at least " : "",
                report->count - shown + report->incomplete);
    return close_text(stream, &text);
}

char *report_messages(struct tally messages)
{
    size_t count = 0;
    for (size_t i = 0; i < messages.count; i++)
        if (messages.holdings[i].text)
            messages.holdings[count++] = messages.holdings[i];
    char *text = NULL;
    size_t size;
    FILE *stream = count ? open_memstream(&text, &size) : NULL;
    if (!stream)
        return NULL;
    for (size_t i = 0; i < count && i < VALUES_SHOWN; i++) {
        fputs(i ? "; " : "", stream);
        print_ranks(&messages.holdings[i], stream);
        fputs(": ", stream);
        plugreg_text_print(messages.holdings[i].text, stream);
    }
    print_rest("message", messages.holdings, VALUES_SHOWN, count, stream);
    return close_text(stream, &text);
}
