/* Builds a report's message. Running out of memory replaces whatever status it had. */
#include "registry/params/report.h"

#include "registry/base/failure.h"
#include "registry/base/text.h"

#include <stdlib.h>

bool report_no_memory(struct report *report)
{
    report->status = PLUGREG_NO_MEMORY;
    return false;
}

PLUGREG_PRINTF(2, 0)
static void append(struct report *report, const char *format, va_list arguments)
{
    if (!text_append(&report->text, &report->length, format, arguments))
        report_no_memory(report);
}

void report_extend(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(report, format, arguments);
    va_end(arguments);
}

void report_add(struct report *report, enum plugreg_status status, const char *format, ...)
{
    if (report->status)
        report_extend(report, REPORT_SEPARATOR);
    else
        report->status = status;
    va_list arguments;
    va_start(arguments, format);
    append(report, format, arguments);
    va_end(arguments);
}

enum plugreg_status report_finish(struct report *report, char **why)
{
    struct report finished = *report;
    *report = (struct report){0};
    if (finished.status && finished.status != PLUGREG_NO_MEMORY && why)
        *why = finished.text;
    else
        free(finished.text);
    return finished.status == PLUGREG_NO_MEMORY ? fail_no_memory(why) : finished.status;
}
