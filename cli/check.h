/* The parts of plugreg check, which run and agree use too. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/stock.h"

struct check {
    /* The request. */
    const char *libnccl;  /* or NULL */
    const char **ignored; /* variables whose problems are only notes; NULL, or ends with NULL */
    double timeout;
    /* For run, which has read the files itself: what it exported, and from where. */
    const struct stock_settings *exported;

    json_t *report;
    struct stock stock;
    struct stock_settings settings;            /* as the library reads them */
    struct plugreg_file *plugins[STOCK_KINDS]; /* those that would be used */
};

/* check_report.c */

/* Starts the report, and reads the library. False, with the report's "error", if that fails. */
bool check_begin(struct check *check);
/* Completes the report. True if it has no problem. */
bool check_all(struct check *check);
/* Releases the report too. */
void check_end(struct check *check);

/* `variable` is what the problem is about, or NULL. */
void check_problem(const struct check *check, const char *variable, const char *text);
void check_note(const struct check *check, const char *text);
/* Adds something that all ranks must have alike. */
void check_compare(const struct check *check, const char *kind, const char *name,
                   const char *value);

/* The setting that counts, or NULL. */
const struct stock_setting *check_setting(const struct check *check, const char *name);
/* "environment: NCCL_X=1" */
const char *check_show(const struct check *check, const struct stock_setting *setting);
const char *check_origin(const struct check *check, const struct stock_setting *setting);
/* Whether the library or one of its plugins reads the variable. */
bool check_is_read(const struct check *check, const char *name);

/* Each of these has the file of its name. The others need what the first has found. */

void check_plugins(struct check *check);
void check_settings(const struct check *check);
void check_names(const struct check *check);
void check_devices(const struct check *check);

#endif
