#include "bench/report/table.h"

#include <stdarg.h>
#include <string.h>

json_t *table_add_row(json_t *table)
{
    json_t *row = json_array();
    if (json_array_append_new(table, row))
        die("out of memory");
    return row;
}

void table_add_cell(json_t *row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int failed = json_array_append_new(row, json_vsprintf(format, arguments));
    va_end(arguments);
    if (failed)
        die("out of memory");
}

json_t *table_new(const char *const *headings)
{
    json_t *table = json_array(), *row = table_add_row(table);
    while (*headings)
        table_add_cell(row, "%s", *headings++);
    return table;
}

void table_add_figure(json_t *row, const struct result *result)
{
    if (!result) {
        table_add_cell(row, "-");
        return;
    }
    double value = result->median;
    const char *last_word = strrchr(result->figure, '_');
    if (!strstr(" ns p50 p99 p999 ", last_word ? last_word + 1 : result->figure)) {
        table_add_cell(row, "%.*f", value < 1 ? 2 : 0, value);
        return;
    }
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    table_add_cell(row, "%.*f %s", (value < 9.995) + (value < 99.95), value, units[unit]);
}

static int column_width(const json_t *table, size_t column)
{
    size_t width = 0, index;
    const json_t *row;
    json_array_foreach (table, index, row) {
        size_t length = json_string_length(json_array_get(row, column));
        width = length > width ? length : width;
    }
    return (int)width;
}

static void print_row(const json_t *table, const json_t *row, FILE *markdown)
{
    size_t column;
    const json_t *cell;
    json_array_foreach (row, column, cell) {
        bool last = column + 1 == json_array_size(row);
        printf("  %-*s", last ? 0 : column_width(table, column), json_string_value(cell));
        fprintf(markdown, "| %s ", json_string_value(cell));
    }
    putchar('\n');
    fputs("|\n", markdown);
}

void table_print(json_t *table, const char *title, FILE *markdown)
{
    if (json_array_size(table) > 1) {
        printf("\n%s\n", title);
        fprintf(markdown, "\n### %s\n\n", title);
        print_row(table, json_array_get(table, 0), markdown);
        for (size_t i = json_array_size(json_array_get(table, 0)); i; i--)
            fputs("|---", markdown);
        fputs("|\n", markdown);
        for (size_t i = 1; i < json_array_size(table); i++)
            print_row(table, json_array_get(table, i), markdown);
    }
    json_decref(table);
}
