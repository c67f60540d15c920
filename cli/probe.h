/*
 * plugreg probe loads foreign code, so it does that in a child. The child fills a JSON report and
 * saves it before each risky step; the parent prints whatever was saved last.
 */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "cli/cli.h"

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

/* probe_child.c */

typedef void probe_work(const struct probe_request *request, json_t *report);

/* Runs `work` in a child, and completes `report` with its findings and with how it ended. */
void probe_in_child(probe_work *work, const struct probe_request *request, json_t *report);

/* In the child: saves the report, and what is about to be done: "loading", and a name. */
void probe_save(json_t *report, const char *doing, const char *object);

/* probe_report.c */

void probe_set_text(json_t *object, const char *key, const char *text);
/* Appends to the array at `key`, which is made if need be. Takes `value`. */
void probe_append(json_t *object, const char *key, json_t *value);
/* Sets "ok", "status" and "error". */
void probe_set_failure(json_t *object, enum plugreg_status status, const char *why);
/* Sets "path", "build_id" and "stays". */
void probe_set_library(json_t *object, const struct plugreg_library *library);
/* Sets "tables": the symbols like ncclNetPlugin_v8 that the file exports. */
void probe_set_tables(json_t *object, const struct plugreg_library *library);
void probe_print(const json_t *report);

/* probe_library.c */

probe_work probe_library;

/* probe_nccl.c */

probe_work probe_nccl;

#endif
