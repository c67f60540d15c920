/* The latest changes and failures, whoever made them and whatever the log's level. */
#ifndef CONTROL_JOURNAL_H
#define CONTROL_JOURNAL_H

#include "control/wire.h"

#include <plugreg/registry.h>

/* Of each of the two, so that a host which changes often does not push its failures out. */
#define JOURNAL_MAX 32

/* `registry` may be NULL. The entry is lost if memory ran out. */
void journal_add_locked(const struct plugreg *registry, bool is_failure, const char *name,
                        const char *message);
void journal_clear_locked(void);

/* Adds an "events" record for each, oldest first. */
void journal_report_locked(struct message *reply);

#endif
