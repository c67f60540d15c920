/* A table that is printed twice: aligned for the terminal, and as Markdown. */
#ifndef BENCH_REPORT_TABLE_H
#define BENCH_REPORT_TABLE_H

#include "bench/report/results.h"

/* A table is an array of rows, each an array of strings. Its first row is the heading. */
#define TABLE(...) table_new((const char *const[]){__VA_ARGS__, NULL})
json_t *table_new(const char *const *headings);
json_t *table_add_row(json_t *table);
__attribute__((format(printf, 2, 3))) void table_add_cell(json_t *row, const char *format, ...);

/* Adds a result's median to three digits, with its unit; "-" for NULL. */
void table_add_figure(json_t *row, const struct result *result);

/* Prints and frees the table. One with no row below its heading prints nothing. */
void table_print(json_t *table, const char *title, FILE *markdown);

#endif
