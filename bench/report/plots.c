#include "bench/report/report.h"

#include <math.h>
#include <string.h>

static int group_length(const struct result *result)
{
    return (int)strcspn(result->name, "/");
}

static const char *name_in_group(const struct result *result)
{
    const char *slash = strchr(result->name, '/');
    return slash ? slash + 1 : result->name;
}

/* Empties the group's file at its first use, and appends after that. */
static FILE *open_data(json_t *started, const char *kind, const struct result *result)
{
    char path[256];
    snprintf(path, sizeof path, "%s-%.*s.dat", kind, group_length(result), result->name);
    FILE *file = file_open(path, json_object_get(started, path) ? "ae" : "we");
    json_object_set(started, path, json_null());
    return file;
}

static double median_of(const struct result *result)
{
    return result ? result->median : NAN;
}

/* Ours are the cases that stand on the left of a comparison. */
static bool is_ours(const struct results *results, const struct result *result)
{
    const char *declared;
    const json_t *unused;
    json_object_foreach (results->comparisons, declared, unused) {
        const char *left = declared + strcspn(declared, "|") + 1;
        size_t length = strlen(result->name);
        if (strcspn(left, " |") == length && strncmp(left, result->name, length) == 0)
            return true;
    }
    return false;
}

/* A block for each case: threads, the time when quiet and under the writer, and 1 if ours. */
static void write_sweep(const struct results *results, const struct result *start, FILE *file)
{
    struct result disturbed = *start;
    disturbed.background = 1;
    fprintf(file, "\"%s\"\n", name_in_group(start));
    for (long threads = 1; threads <= 2 * results->cores; threads++) {
        const struct result *quiet = results_at_threads(results, *start, threads);
        if (quiet)
            fprintf(file, "%ld %g %g %d\n", threads, quiet->median,
                    median_of(results_at_threads(results, disturbed, threads)),
                    is_ours(results, start));
    }
    fputs("\n\n", file);
    file_close(file);
}

static void write_percentiles(const struct results *results, const struct result *p50, FILE *file)
{
    fprintf(file, "\"%s", name_in_group(p50));
    if (p50->background == 1)
        fputs(", under a writer", file);
    else if (p50->background)
        fprintf(file, ", under %ld threads", p50->background);
    fprintf(file, "\" %g %g %g\n", p50->median, median_of(results_figure(results, *p50, "p99")),
            median_of(results_figure(results, *p50, "p999")));
    file_close(file);
}

void report_plot_data(const struct results *results)
{
    json_t *started = json_object();
    for (int ours = 1; ours >= 0; ours--)
        FOR_EACH_RESULT (results, result) {
            if (is_ours(results, result) != ours)
                continue;
            if (results_start_sweep(results, result) && !result->background)
                write_sweep(results, result, open_data(started, "scaling", result));
            else if (strcmp(result->figure, "p50") == 0)
                write_percentiles(results, result, open_data(started, "latency", result));
        }
    json_decref(started);
}
