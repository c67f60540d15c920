/*
 * Foreign code may crash, exit, hang, fork or print, so the subcommands run it in a child. The
 * child fills a report and saves it before each risky step; the parent gets what was saved last.
 */
#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include "cli/cli.h"

#define CHILD_TIMEOUT 30
#define CHILD_TIMEOUT_USAGE "--timeout takes a number of seconds, above 0 and at most 86400"

typedef void child_work(const void *request, json_t *report);

struct child {
    child_work *work;
    const void *request;
    const char *name;    /* what it loads, for a message */
    double timeout;      /* in seconds */
    bool reports_output; /* what it prints goes into the report, and not to stderr */

    /* Set by a run. */
    bool had_accident; /* it crashed, exited or hung, and the report says so */
    double seconds;
    char *text; /* what it wrote to child_text(), with a NUL after it; or NULL */
    size_t text_size;
};

bool child_parse_timeout(const char *text, double *seconds);

/* Completes `report` with the child's findings and with how it ended. May be repeated. */
void child_run(struct child *child, json_t *report);
/* Prints the report, or else the text and any error. The answer is the report's "ok". */
enum answer child_print(const struct child *child, json_t *report, bool json);
void child_clear(struct child *child);

/* In the child: saves the report, the text, and what is about to be done: "loading", and a name. */
void child_save(json_t *report, const char *doing, const char *object);
/* In the child: a stream for text that no library can write to. Unlike JSON, it takes any bytes. */
FILE *child_text(void);

#endif
