#include "registry/params/report.h"

#include "registry/base/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool report_no_memory(struct report *report)
{
    report->status = PLUGREG_NO_MEMORY;
    return false;
}

static bool make_room(struct report *report, size_t more)
{
    size_t needed = report->length + more + 1;
    if (needed <= report->capacity)
        return true;
    char *text = realloc(report->text, 2 * needed);
    if (!text)
        return false;
    report->text = text;
    report->capacity = 2 * needed;
    return true;
}

PLUGREG_PRINTF(2, 0)
static void append(struct report *report, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses a va_list that is passed on */
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0 || !make_room(report, (size_t)length)) {
        report_no_memory(report);
        return;
    }
    vsnprintf(report->text + report->length, (size_t)length + 1, format, arguments);
    report->length += (size_t)length;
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
