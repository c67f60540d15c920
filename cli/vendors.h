/*
 * plugreg vendors asks plugreg's own OpenCL loader, in a child. If that child does not end well,
 * further children try the libraries, one more each time, and a last lists those that passed.
 */
#ifndef CLI_VENDORS_H
#define CLI_VENDORS_H

#include "cli/child.h"

#include <plugreg/opencl.h>

#include <string.h>

enum pass {
    PASS_LIST, /* give the answer */
    PASS_NAME, /* load nothing, and write a mark, a name and a NUL for each library */
    PASS_TRY,  /* load the suspects up to the one on trial */
};

#define MARK_DRIVER 'd'
#define MARK_LAYER 'l'

struct suspect {
    bool is_layer;
    const char *library; /* as its file or variable names it */
    char *rule;          /* matches it in a filter */
    json_t *accident;    /* the "status", "reason" and any "signal" of a failed trial; or NULL */
};

struct survey {
    struct child child;
    enum pass pass;
    char *names;              /* the text of PASS_NAME */
    struct suspect *suspects; /* in the order of loading */
    size_t count, on_trial;
};

static inline const char *suspect_filter(const struct suspect *suspect)
{
    return suspect->is_layer ? PLUGREG_OPENCL_LAYER_FILTER : PLUGREG_OPENCL_VENDOR_FILTER;
}

/* NULL if it is not a suspect. */
static inline const struct suspect *survey_find(const struct survey *survey, bool is_layer,
                                                const char *library)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->suspects[i].is_layer == is_layer &&
            !strcmp(survey->suspects[i].library, library))
            return &survey->suspects[i];
    return NULL;
}

/* vendors_child.c. It takes the struct survey. */

child_work vendors_in_child;

/* vendors_report.c. In the child: fills the report, and writes the same for people. */

void vendors_report(const struct survey *survey, const struct plugreg_opencl_lists *lists,
                    json_t *report);

#endif
