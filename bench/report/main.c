/* Turns the suites' results into report.md and the plots' data, in the current folder. */
#include "bench/report/report.h"

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: bench-report RESULT...\n", stderr);
        return 2;
    }
    struct results results = {
        .comparisons = json_object(), .skipped = json_object(), .builds = json_object()};
    for (int i = 1; i < argc; i++)
        results_read(&results, argv[i]);
    FILE *markdown = file_open("report.md", "we");
    fprintf(markdown, "Measured on %ld cores of %s.\n", results.cores, results.processor);
    report_figures(&results, markdown);
    report_comparisons(&results, markdown);
    file_close(markdown);
    report_plot_data(&results);
    return 0;
}
