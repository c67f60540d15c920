#include "bench/report/report.h"
#include "bench/report/table.h"

#include <string.h>

static struct result pattern(const char *figure, long background)
{
    return (struct result){.build = MAIN_BUILD,
                           .figure = figure,
                           .size = ANY,
                           .threads = ANY,
                           .background = background};
}

static json_t *add_case(json_t *table, const struct result *result)
{
    char size[32] = "", background[32] = "";
    if (result->size)
        snprintf(size, sizeof size, " size:%ld", result->size);
    if (result->background)
        snprintf(background, sizeof background, " background:%ld", result->background);
    json_t *row = table_add_row(table);
    table_add_cell(row, "%s%s%s", result->name, size, background);
    return row;
}

/* A sweep appears here by its quiet run at two threads. */
static bool stands_for_its_case(const struct results *results, const struct result *result)
{
    struct result quiet = pattern("ns", 0);
    return result_fits(result, &quiet) &&
           (result->threads == 2 || !results_at_threads(results, *result, 2));
}

static void report_cases(const struct results *results, FILE *markdown)
{
    json_t *table = TABLE("case", "threads", "time", "spread", "instructions");
    FOR_EACH_RESULT (results, result) {
        if (!stands_for_its_case(results, result))
            continue;
        json_t *row = add_case(table, result);
        table_add_cell(row, "%ld", result->threads);
        table_add_figure(row, result);
        table_add_cell(row, "%.0f%%", 100 * (result->high - result->low) / result->median);
        struct result one_thread = *result;
        one_thread.threads = 1;
        table_add_figure(row, results_figure(results, one_thread, "instructions"));
    }
    table_print(table, "Every case", markdown);
}

static void report_scaling(const struct results *results, FILE *markdown)
{
    json_t *table = TABLE("case, by threads");
    struct result any = pattern("ns", ANY);
    FOR_EACH_RESULT (results, result) {
        if (!results_start_sweep(results, result))
            continue;
        json_t *row = add_case(table, result);
        for (any.threads = 1; any.threads <= 2 * results->cores; any.threads++) {
            if (!results_find(results, &any))
                continue;
            if (json_array_size(table) == 2)
                table_add_cell(json_array_get(table, 0), "%ld%s", any.threads,
                               any.threads > results->cores ? " (oversubscribed)" : "");
            table_add_figure(row, results_at_threads(results, *result, any.threads));
        }
    }
    table_print(table, "Scaling", markdown);
}

static void report_latency(const struct results *results, FILE *markdown)
{
    json_t *table = TABLE("case", "p50", "p99", "p99.9");
    struct result medians = pattern("p50", ANY);
    FOR_EACH_RESULT (results, result) {
        if (!result_fits(result, &medians))
            continue;
        json_t *row = add_case(table, result);
        table_add_figure(row, result);
        table_add_figure(row, results_figure(results, *result, "p99"));
        table_add_figure(row, results_figure(results, *result, "p999"));
    }
    table_print(table, "Latency of one operation, from small batches and net of the timer",
                markdown);
}

static bool has_other_build(const struct results *results, struct result result)
{
    result.build = NULL;
    FOR_EACH_RESULT (results, other)
        if (result_fits(other, &result) && strcmp(other->build, MAIN_BUILD) != 0)
            return true;
    return false;
}

static void report_builds(const struct results *results, FILE *markdown)
{
    json_t *table = TABLE("case"), *unused;
    const char *build;
    json_object_foreach (results->builds, build, unused)
        table_add_cell(json_array_get(table, 0), "%s", build);
    FOR_EACH_RESULT (results, result) {
        if (!stands_for_its_case(results, result) || !has_other_build(results, *result))
            continue;
        json_t *row = add_case(table, result);
        struct result other = *result;
        json_object_foreach (results->builds, other.build, unused)
            table_add_figure(row, results_find(results, &other));
    }
    table_print(table, "By compiler, by the caller's language, and from a library or an executable",
                markdown);
}

static void report_skipped(const struct results *results, FILE *markdown)
{
    json_t *table = TABLE("case", "reason"), *reason;
    const char *name;
    json_object_foreach (results->skipped, name, reason) {
        json_t *row = table_add_row(table);
        table_add_cell(row, "%s", name);
        table_add_cell(row, "%s", json_string_value(reason));
    }
    table_print(table, "Skipped", markdown);
}

void report_figures(const struct results *results, FILE *markdown)
{
    report_cases(results, markdown);
    report_scaling(results, markdown);
    report_latency(results, markdown);
    report_builds(results, markdown);
    report_skipped(results, markdown);
}
