/* plugreg agree --reports: compares the saved reports of plugreg check --json. */
#include "cli/agree.h"
#include "cli/saved_report.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define HOW_TO_SAVE "save one with `plugreg check --json >FILE`"
#define ONE_EACH "save a report on each rank, under a name of its own"

struct saved {
    const char *path;
    const char *identity;
    json_t *document;
    long long rank, size; /* by its launcher; -1 if it had none */
    int place;            /* among the arguments */
};

static json_t *parse(FILE *stream, json_error_t *error)
{
    /* An editor on Windows may have put a byte order mark first. */
    int first = getc(stream);
    if (first != 0xef || getc(stream) != 0xbb || getc(stream) != 0xbf)
        ungetc(first, stream);
    return json_loadf(stream, JSON_REJECT_DUPLICATES, error);
}

static bool has_facts(const json_t *document)
{
    const json_t *compared = json_object_get(document, "compared");
    for (const char *const *kind = agree_kinds; *kind; kind++) {
        json_t *facts = json_object_get(compared, *kind);
        if (!json_is_object(facts))
            return false;
        for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at))
            if (!json_is_string(json_object_iter_value(at)))
                return false;
    }
    return json_object_size(json_object_get(compared, "library"));
}

/* False unless the launch is null, or has a size and perhaps a rank. */
static bool read_launch(struct saved *saved)
{
    const json_t *launch = json_object_get(saved->document, "launch");
    const json_t *size = json_object_get(launch, "size"), *rank = json_object_get(launch, "rank");
    saved->size = json_is_integer(size) ? json_integer_value(size) : -1;
    saved->rank = json_is_integer(rank) ? json_integer_value(rank) : -1;
    return json_is_null(launch) || (saved->size > 0 && cli_text_at(launch, "variable") &&
                                    (saved->rank >= 0 || json_is_null(rank)));
}

static enum plugreg_status read_saved(struct saved *saved, char **why)
{
    const char *path = saved->path;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return plugreg_fail(why, PLUGREG_UNREADABLE, "%s cannot be read: %s", path,
                            strerror(errno));
    json_error_t error;
    saved->document = parse(stream, &error);
    int read_error = ferror(stream) ? errno : 0;
    struct stat info = {0};
    fstat(fileno(stream), &info);
    fclose(stream);
    if (read_error)
        return plugreg_fail(why, PLUGREG_UNREADABLE, "%s cannot be read: %s", path,
                            strerror(read_error));
    if (!saved->document)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "%s:%d: not one report in UTF-8 (%s); " HOW_TO_SAVE, path, error.line,
                            error.text);
    const json_t *format = json_object_get(saved->document, "format");
    if (json_is_integer(format) && json_integer_value(format) != REPORT_FORMAT)
        return plugreg_fail(why, PLUGREG_WRONG_VERSION,
                            "%s has format %" JSON_INTEGER_FORMAT ", and this plugreg reads format "
                            "%d; compare it with the plugreg that saved it",
                            path, json_integer_value(format), REPORT_FORMAT);
    if (format && cli_text_at(saved->document, "error"))
        return plugreg_fail(why, PLUGREG_INVALID, "%s holds a check that failed: %s", path,
                            cli_text_at(saved->document, "error"));
    const char *bad_key = !json_is_integer(format)      ? "format"
                          : !has_facts(saved->document) ? "compared"
                          : !read_launch(saved)         ? "launch"
                                                        : NULL;
    if (bad_key)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "%s: \"%s\" is missing, or is not as a report has it; " HOW_TO_SAVE,
                            path, bad_key);
    saved->identity =
        saved->size > 1 && saved->rank >= 0
            ? cli_format("rank %lld", saved->rank)
            : cli_format("file %jx %jx", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return PLUGREG_OK;
}

/* A shell sorts rank10.json before rank2.json. */
static int by_rank(const void *left, const void *right)
{
    const struct saved *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : a->place - b->place;
}

/* The reports are sorted by rank. */
static int count_ranks_below(const struct saved *all, int count, long long size)
{
    int ranks = 0;
    for (int i = 0; i < count; i++)
        ranks += all[i].rank >= 0 && all[i].rank < size && (!i || all[i].rank != all[i - 1].rank);
    return ranks;
}

/* For reports that agree: do they cover every rank that was started? */
static enum plugreg_status require_all(const struct saved *all, int count, char **why)
{
    /* A report counts once for its rank, or without one for its file. */
    json_t *seen = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(seen, all[i].identity, json_null());
    int distinct = (int)json_object_size(seen);
    json_decref(seen);
    enum plugreg_status status =
        agree_require_all("WORLD_SIZE", launch_number("WORLD_SIZE"), distinct, ONE_EACH, why);
    for (int i = 0; i < count && !status; i++) {
        const char *variable = cli_text_at(json_object_get(all[i].document, "launch"), "variable");
        if (variable)
            status = agree_require_all(cli_format("%s in %s", variable, all[i].path), all[i].size,
                                       all[i].rank < 0 ? distinct
                                                       : count_ranks_below(all, count, all[i].size),
                                       ONE_EACH, why);
    }
    if (!status && distinct < 2)
        return plugreg_fail(why, PLUGREG_INVALID, "%s has nothing to be compared with; " ONE_EACH,
                            all->path);
    return status;
}

static void print_outcome(const struct saved *all, int count, const struct plugreg_report *report,
                          bool json)
{
    json_t *document = agree_outcome_json(count, report);
    if (!json)
        agree_outcome_print(false, count, report);
    for (int i = 0; i < count; i++) {
        const char *host = cli_text_at(all[i].document, "host");
        cli_append(document, "reports",
                   json_pack("{s:o, s:o}", "file", cli_json_text(all[i].path), "host",
                             cli_json_text(host)));
        if (!json && report)
            cli_print_line(cli_format("rank %d", i), all[i].path, ", from ", host);
    }
    if (json)
        cli_json_print(json_incref(document));
    json_decref(document);
}

enum answer agree_reports(char **paths, int count, const char **per_host, bool json)
{
    struct saved *all = cli_alloc((size_t)count, sizeof *all);
    json_t **facts = cli_alloc((size_t)count, sizeof *facts);
    const struct plugreg_report *report = NULL;
    enum plugreg_status status = PLUGREG_OK;
    char *why = NULL;
    for (int i = 0; i < count && !status; i++) {
        all[i] = (struct saved){.path = paths[i], .place = i};
        status = read_saved(&all[i], &why);
    }
    if (!status) {
        qsort(all, (size_t)count, sizeof *all, by_rank);
        for (int i = 0; i < count; i++)
            facts[i] = json_object_get(all[i].document, "compared");
        report = agree_tally(facts, count, per_host);
        status = report ? PLUGREG_OK : require_all(all, count, &why);
    }
    if (status)
        cli_fail(json, status, why);
    else
        print_outcome(all, count, report, json);
    for (int i = 0; i < count; i++)
        json_decref(all[i].document);
    return status || report ? ANSWER_NO : ANSWER_YES;
}
