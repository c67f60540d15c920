/* The parts of plugreg probe. A child fills a report, which the parent prints. */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "cli/child.h"

#include <plugreg/library.h>

#include <gnu/libc-version.h>

struct probe_request {
    const char *name; /* the library's, or with `nccl` the kind's */
    bool nccl;
    const char **symbols; /* ends with NULL */
    double timeout;       /* in seconds */
};

/* To search as a library without a RUNPATH would: this command's own is not the user's. */
#define PROBE_CALLER gnu_get_libc_version()

/* probe_report.c */

/* Appends to the array at `key`, which is made if need be. Takes `value`. */
void probe_append(json_t *object, const char *key, json_t *value);
/* Sets "path", "build_id" and "stays". */
void probe_set_library(json_t *object, const struct plugreg_library *library);
/* Sets "tables": the symbols like ncclNetPlugin_v8 that the file exports. */
void probe_set_tables(json_t *object, const struct plugreg_library *library);
void probe_print(const json_t *report);

/* probe_library.c. This and the next take a struct probe_request. */

child_work probe_library;

/* probe_nccl.c */

child_work probe_nccl;

#endif
