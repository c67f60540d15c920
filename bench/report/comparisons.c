#include "bench/report/report.h"
#include "bench/report/table.h"

#include <stdlib.h>
#include <string.h>

#define HEADINGS "plugreg", "cost", "peer", "cost", "ratio", "spread"

struct comparison {
    struct result ours, peer; /* patterns; a limit has no peer's name */
    const char *ours_text, *peer_text;
    bool faster, stretch;
    bool adds;     /* the target is for the difference, in ns */
    double target; /* 0 for none */
};

struct tally {
    int met, all, not_measured;
};

static struct result parse_side(const struct results *results, char *text)
{
    struct result side = {MAIN_BUILD, strsep(&text, " "), "ns", ANY, ANY, 0, 0, 0, 0};
    for (char *word; (word = strsep(&text, " "));) {
        char *value = word;
        const char *key = strsep(&value, ":");
        long number = !value ? 0 : strcmp(value, "all") ? strtol(value, NULL, 10) : results->cores;
        if (!value)
            side.figure = key;
        else if (strcmp(key, "size") == 0)
            side.size = number;
        else if (strcmp(key, "threads") == 0)
            side.threads = number;
        else if (strcmp(key, "background") == 0)
            side.background = number;
        else
            die("%s: a comparison cannot select by \"%s\"", side.name, key);
    }
    /* Reads are compared at two threads; writes and latencies have only one. */
    if (side.threads == ANY) {
        side.threads = 2;
        if (!results_find(results, &side))
            side.threads = 1;
    }
    return side;
}

/* "NAME size:N", unless the text chose the size itself. */
static void add_side(json_t *row, const char *text, const struct result *pattern,
                     const struct result *result)
{
    if (pattern->size == ANY && result->size)
        table_add_cell(row, "%s size:%ld", text, result->size);
    else
        table_add_cell(row, "%s", text);
    table_add_figure(row, result);
}

static void add_verdict(json_t *row, const struct comparison *comparison, double ratio,
                        struct tally *tally)
{
    bool met = comparison->faster ? ratio >= comparison->target : ratio <= comparison->target;
    table_add_cell(row, "%s %.10g", comparison->faster ? ">=" : "<=", comparison->target);
    table_add_cell(row, "%s", met ? "met" : "MISSED");
    tally->met += met;
    tally->all++;
}

static void add_row(json_t *table, const struct comparison *comparison, const struct result *ours,
                    const struct result *peer, struct tally *tally)
{
    json_t *row = table_add_row(table);
    add_side(row, comparison->ours_text, &comparison->ours, ours);
    double ratio = ours->median;
    if (peer && comparison->adds) {
        ratio = ours->median - peer->median;
        add_side(row, comparison->peer_text, &comparison->peer, peer);
        table_add_cell(row, "%.1f ns more", ratio);
        table_add_cell(row, "%.1f to %.1f", ours->low - peer->high, ours->high - peer->low);
    } else if (peer) {
        const struct result *over = comparison->faster ? peer : ours;
        const struct result *under = comparison->faster ? ours : peer;
        ratio = over->median / under->median;
        add_side(row, comparison->peer_text, &comparison->peer, peer);
        bool is_close = comparison->target > 1 && comparison->target < 1.05;
        table_add_cell(row, "%.*fx %s", 2 + is_close, ratio,
                       comparison->faster ? "as fast" : "the cost");
        table_add_cell(row, "%.2f-%.2f", over->low / under->high, over->high / under->low);
    }
    while (json_array_size(row) < 6)
        table_add_cell(row, "-");
    if (comparison->target > 0)
        add_verdict(row, comparison, ratio, tally);
}

static const struct result *find_peer(const struct results *results, struct result peer,
                                      const struct result *ours)
{
    if (peer.size != ANY)
        return results_find(results, &peer);
    peer.size = ours->size;
    const struct result *same_size = results_find(results, &peer);
    peer.size = ours->size ? 0 : ANY;
    return same_size ? same_size : results_find(results, &peer);
}

enum level {
    TARGET,
    STRETCH,
    NO_TARGET,
    LEVELS,
};

static void compare(const struct results *results, const char *declared, json_t *tables[LEVELS],
                    struct tally tallies[LEVELS])
{
    char *copy = strdup(declared), *rest = copy, *fields[5];
    for (size_t i = 0; i < 5; i++)
        if (!(fields[i] = strsep(&rest, "|")))
            die("cannot read the comparison \"%s\"", declared);
    char *ours_words = strdup(fields[1]), *peer_words = strdup(fields[2]);
    if (!ours_words || !peer_words)
        die("out of memory");
    struct comparison comparison = {
        .ours = parse_side(results, ours_words),
        .peer = parse_side(results, peer_words),
        .ours_text = fields[1],
        .peer_text = fields[2],
        .faster = strcmp(fields[0], "faster") == 0,
        .adds = strcmp(fields[0], "adds") == 0,
        .stretch = strcmp(fields[4], "stretch") == 0,
        .target = strtod(fields[3], NULL),
    };
    enum level level = comparison.target <= 0 ? NO_TARGET : comparison.stretch ? STRETCH : TARGET;
    bool measured = false;
    FOR_EACH_RESULT (results, ours) {
        if (!result_fits(ours, &comparison.ours))
            continue;
        const struct result *peer = find_peer(results, comparison.peer, ours);
        if (peer || !*comparison.peer_text) {
            add_row(tables[level], &comparison, ours, peer, &tallies[level]);
            measured = true;
        }
    }
    tallies[level].not_measured += !measured;
    free(ours_words);
    free(peer_words);
    free(copy);
}

void report_comparisons(const struct results *results, FILE *markdown)
{
    static const char *const titles[] = {"Targets", "Stretch goals", "Other peers"};
    json_t *tables[LEVELS] = {TABLE(HEADINGS, "target", "verdict"),
                              TABLE(HEADINGS, "goal", "verdict"), TABLE(HEADINGS)},
           *unused;
    struct tally tallies[LEVELS] = {{0}};
    const char *declared;
    json_object_foreach (results->comparisons, declared, unused)
        compare(results, declared, tables, tallies);
    for (int level = LEVELS; level--;)
        table_print(tables[level], titles[level], markdown);

    FILE *streams[] = {stdout, markdown};
    for (int i = 0; i < 2; i++)
        fprintf(streams[i],
                "\n%d of %d targets met, and %d of %d stretch goals. Not measured: %d.\n",
                tallies[TARGET].met, tallies[TARGET].all, tallies[STRETCH].met,
                tallies[STRETCH].all, tallies[TARGET].not_measured + tallies[STRETCH].not_measured);
}
