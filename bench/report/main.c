/* Turns the suites' results into tables, and into data for the plots. */
#include "bench/report/report.h"

#include <errno.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: bench-report REPORT.md RESULT...\n", stderr);
        return 2;
    }
    struct results results = {
        .comparisons = json_object(), .skipped = json_object(), .builds = json_object()};
    for (int i = 2; i < argc; i++)
        results_read(&results, argv[i]);
    FILE *markdown = fopen(argv[1], "we");
    if (!markdown)
        die("%s: %s", argv[1], strerror(errno));
    report_comparisons(&results, markdown);
    if (fclose(markdown))
        die("%s: %s", argv[1], strerror(errno));
    return 0;
}
