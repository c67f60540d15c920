/* Gathers any number of failures into one message, in linear time. */
#ifndef REGISTRY_PARAMS_REPORT_H
#define REGISTRY_PARAMS_REPORT_H

#include <plugreg/status.h>

#define REPORT_SEPARATOR "; "

/* All zero is an empty report. */
struct report {
    enum plugreg_status status; /* the first failure's, unless memory ran out */
    char *text;
    size_t length;
};

/* The first starts the next failure, and the second adds to the last one. */
void report_add(struct report *report, enum plugreg_status status, const char *format, ...)
    PLUGREG_PRINTF(3, 4);
void report_extend(struct report *report, const char *format, ...) PLUGREG_PRINTF(2, 3);

/* Always false, for the caller to return. */
bool report_no_memory(struct report *report);

/* Hands the message to *why, empties the report, and returns its status. */
enum plugreg_status report_finish(struct report *report, char **why);

#endif
