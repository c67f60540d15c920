/* What the subcommands share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <plugreg/status.h>

#include <jansson.h>

enum answer {
    ANSWER_YES,
    ANSWER_NO,
    ANSWER_USAGE
};

struct command {
    const char *name;
    const char *summary; /* one line, for plugreg --help */
    const char *help;    /* the usage and the options, for plugreg NAME --help */
    /* argv[0] is the subcommand's name. --help has been dealt with. NULL if it was left out. */
    enum answer (*run)(int argc, char **argv);
};

#define LEFT_OUT(adapter) \
    "was left out of this build; build plugreg with its " adapter " adapter to get it"

extern const struct command probe_command;
extern const struct command vendors_command;
extern const struct command params_command;
extern const struct command agree_command;

/* Says what is wrong, unless `problem` is NULL because getopt has, and where help is. */
enum answer cli_usage(const char *command, const char *problem);

/* Prints a line on stderr. */
void cli_complain(const char *message);

/* Prints a failed call's message, as {"ok": false, "status", "error"} with `json`; frees `why`. */
enum answer cli_fail(bool json, enum plugreg_status status, char *why);

/*
 * Between these two, stdout goes to stderr, so that what a library prints as it loads or unloads
 * stays out of a document. Each may be repeated.
 */
void cli_divert_output(void);
void cli_restore_output(void);

/* Flushes and diverts for good. False, with a message, if some output could not be written. */
bool cli_finish_output(void);

/* A JSON string of any bytes, with U+FFFD for those that are not UTF-8; null for NULL. */
json_t *cli_json_text(const char *text);

void cli_set_text(json_t *object, const char *key, const char *text);
/* Sets "ok", "status" and "error". */
void cli_set_failure(json_t *object, enum plugreg_status status, const char *why);
/* Sets all keys of `more`, and releases it. */
void cli_json_merge(json_t *object, json_t *more);

/* Prints a document on stdout and releases it. */
void cli_json_print(json_t *document);

#endif
