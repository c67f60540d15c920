/* The parts of the report. Each prints to stdout and to `markdown`. */
#ifndef BENCH_REPORT_REPORT_H
#define BENCH_REPORT_REPORT_H

#include "bench/report/results.h"

/* The declared comparisons in the main build, with a verdict on each target. */
void report_comparisons(const struct results *results, FILE *markdown);

#endif
