/* The parts of the report. Each table goes to stdout and to `markdown`. */
#ifndef BENCH_REPORT_REPORT_H
#define BENCH_REPORT_REPORT_H

#include "bench/report/results.h"

/* Every case at each size; the sweeps; the percentiles; the other builds; what was skipped. */
void report_figures(const struct results *results, FILE *markdown);

/* The declared comparisons in the main build, with a verdict on each target. */
void report_comparisons(const struct results *results, FILE *markdown);

/* Writes scaling-GROUP.dat and latency-GROUP.dat, which the scripts in bench/plots draw. */
void report_plot_data(const struct results *results);

#endif
