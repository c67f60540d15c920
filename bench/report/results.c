#include "bench/report/results.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench-report: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

FILE *file_open(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        die("%s: %s", path, strerror(errno));
    return file;
}

void file_close(FILE *file)
{
    if (ferror(file) || fclose(file))
        die("cannot write the report: %s", strerror(errno));
}

static bool text_fits(const char *text, const char *wanted)
{
    return !wanted || strcmp(text, wanted) == 0;
}

bool result_fits(const struct result *result, const struct result *wanted)
{
    return (wanted->size == ANY || result->size == wanted->size) &&
           (wanted->threads == ANY || result->threads == wanted->threads) &&
           (wanted->background == ANY || result->background == wanted->background) &&
           text_fits(result->name, wanted->name) && text_fits(result->build, wanted->build) &&
           text_fits(result->figure, wanted->figure);
}

const struct result *results_find(const struct results *results, const struct result *wanted)
{
    FOR_EACH_RESULT (results, result)
        if (result_fits(result, wanted))
            return result;
    return NULL;
}

const struct result *results_at_threads(const struct results *results, struct result result,
                                        long threads)
{
    result.threads = threads;
    return results_find(results, &result);
}

const struct result *results_figure(const struct results *results, struct result result,
                                    const char *figure)
{
    result.figure = figure;
    return results_find(results, &result);
}

bool results_start_sweep(const struct results *results, const struct result *result)
{
    return result->threads == 1 && strcmp(result->figure, "ns") == 0 &&
           results_at_threads(results, *result, 2 * results->cores);
}

static void add(struct results *results, struct result result)
{
    results->all = reallocarray(results->all, results->count + 1, sizeof result);
    if (!results->all)
        die("out of memory");
    results->all[results->count++] = result;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static long number_at(const json_t *object, const char *key)
{
    return lround(json_number_value(json_object_get(object, key)));
}

static int by_value(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double quantile(const double *sorted, size_t count, double fraction)
{
    double place = fraction * (double)(count - 1);
    double below = sorted[(size_t)floor(place)], above = sorted[(size_t)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

static void add_figure(struct results *results, struct result result, const json_t *repetitions)
{
    size_t count = json_array_size(repetitions);
    double *values = calloc(count, sizeof *values);
    if (!values)
        die("out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] =
            json_number_value(json_object_get(json_array_get(repetitions, i), result.figure));
    qsort(values, count, sizeof *values, by_value);
    result.low = quantile(values, count, 0.25);
    result.median = quantile(values, count, 0.5);
    result.high = quantile(values, count, 0.75);
    add(results, result);
    free(values);
}

static bool is_figure(const char *key, const json_t *value)
{
    return json_is_real(value) && !strstr(" real_time cpu_time size background ", key);
}

static void add_point(struct results *results, const char *build, const json_t *repetitions)
{
    json_t *first = json_array_get(repetitions, 0), *value;
    struct result result = {.build = build,
                            .name = text_at(first, "label"),
                            .size = number_at(first, "size"),
                            .threads = number_at(first, "threads"),
                            .background = number_at(first, "background")};
    json_t *error = json_object_get(first, "error_message");
    if (error) {
        json_object_set(results->skipped, result.name, error);
        return;
    }
    json_object_foreach (first, result.figure, value)
        if (is_figure(result.figure, value))
            add_figure(results, result, repetitions);
}

/* The JSON is never freed: the results point into it. */
static void read_json(struct results *results, const char *path)
{
    json_error_t error;
    json_t *file = json_load_file(path, 0, &error), *value;
    if (!file)
        die("%s:%d: %s", path, error.line, error.text);
    json_t *context = json_object_get(file, "context");
    const char *build = text_at(context, "build"), *key;
    json_object_set(results->builds, build, json_null());
    results->processor = text_at(context, "processor");
    results->cores = strtol(text_at(context, "cores"), NULL, 10);
    json_object_foreach (context, key, value)
        if (strncmp(key, "comparison_", strlen("comparison_")) == 0)
            json_object_set(results->comparisons, json_string_value(value), json_null());

    /* Repetitions are interleaved at random; the index of their family restores the order. */
    json_t *families = json_array();
    size_t index;
    json_array_foreach (json_object_get(file, "benchmarks"), index, value) {
        size_t family = (size_t)number_at(value, "family_index");
        while (json_array_size(families) <= family)
            if (json_array_append_new(families, json_array()))
                die("out of memory");
        if (strcmp(text_at(value, "run_type"), "iteration") == 0)
            json_array_append(json_array_get(families, family), value);
    }
    json_array_foreach (families, index, value)
        add_point(results, build, value);
}

/* Each dump is labelled "ITERATIONS SIZE CASE", and ends with its total. */
static void read_callgrind(struct results *results, const char *path)
{
    static const char label[] = "desc: Trigger: Client Request: ", total[] = "totals: ";
    FILE *file = file_open(path, "re");
    char *line = NULL, *name;
    const char *kept = NULL;
    double iterations = 0;
    long case_size = 0;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, label, strlen(label)) == 0) {
            iterations = strtod(line + strlen(label), &name);
            case_size = strtol(name, &name, 10);
            json_t *copy = json_string(name + strspn(name, " "));
            kept = json_string_value(copy);
        } else if (kept && strncmp(line, total, strlen(total)) == 0) {
            double each = strtod(line + strlen(total), NULL) / iterations;
            add(results, (struct result){MAIN_BUILD, kept, "instructions", case_size, 1, 0, each,
                                         each, each});
            kept = NULL;
        }
    }
    free(line);
    fclose(file);
}

void results_read(struct results *results, const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".json") == 0)
        read_json(results, path);
    else
        read_callgrind(results, path);
}
