/* The parts of plugreg probe. A child fills a report, which the parent prints. */
#ifndef CLI_PROBE_H
#define CLI_PROBE_H

#include "cli/child.h"

#include <plugreg/library.h>

#include <gnu/libc-version.h>

struct probe_request {
    const char *name; /* the library's, or with `nccl` the kind's */
    bool nccl;
    const char *libnccl;  /* as the user gave it, or NULL */
    const char **symbols; /* ends with NULL */
    double timeout;       /* in seconds */
};

/* To search as a library without a RUNPATH would: this command's own is not the user's. */
#define PROBE_CALLER gnu_get_libc_version()

/* probe_report.c */

/* Sets "path", "build_id" and "stays". */
void probe_set_library(json_t *object, const struct plugreg_library *library);
/* Sets "tables": the symbols like ncclNetPlugin_v8 that the file exports. */
void probe_set_tables(json_t *object, const struct plugreg_library *library);
void probe_print(const json_t *report);

/* probe_library.c. It takes a struct probe_request. */

child_work probe_library;

/* probe_nccl.c */

/* Fills the report, or says what is wrong with the request. */
const char *probe_nccl(const struct probe_request *request, json_t *report);

#endif
