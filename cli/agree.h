/* The parts of plugreg agree. */
#ifndef CLI_AGREE_H
#define CLI_AGREE_H

#include "cli/cli.h"

#include <plugreg/agree.h>

/* agree_outcome.c */

/* `report` is NULL if the ranks agree. */
json_t *agree_outcome_json(int ranks, const struct plugreg_report *report);
void agree_outcome_print(bool json, int ranks, const struct plugreg_report *report);

/*
 * Fails if `started` ranks, as a launcher's `variable` says, are more than were compared. `advice`
 * ends the message.
 */
enum plugreg_status agree_require_all(const char *variable, long long started, int compared,
                                      const char *advice, char **why);

/* agree_tally.c */

/* The keys of a "compared" object, and then NULL. Each holds an object of texts. */
extern const char *const agree_kinds[];

/*
 * Compares the "compared" objects of one check for each rank, but for the names and the kinds in
 * `per_host`. NULL if they agree. The result lasts as long as the objects.
 */
const struct plugreg_report *agree_tally(json_t *const *facts, int ranks, const char **per_host);

/* agree_reports.c */

enum answer agree_reports(char **paths, int count, const char **per_host, bool json);

#endif
