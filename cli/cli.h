/* What the subcommands share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <plugreg/status.h>

#include <getopt.h>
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
extern const struct command check_command;
extern const struct command run_command;
extern const struct command ps_command;
extern const struct command show_command;
extern const struct command set_command;
extern const struct command swap_command;
extern const struct command rollback_command;

/*
 * Memory that lasts until the command ends, which it does if there is no more. cli_keep takes over
 * a block from malloc, and cli_alloc gives zeros.
 */
void *cli_keep(void *block);
void *cli_alloc(size_t count, size_t size);
char *cli_format(const char *format, ...) PLUGREG_PRINTF(1, 2);
/* An array of `count` items with room for one more. It starts as NULL, and grows only by this. */
void *cli_grow(void *items, size_t count, size_t size);
/* Takes over the message of a call that failed. */
const char *cli_reason(enum plugreg_status status, char *why);

/*
 * As getopt_long, whose own messages would hide a stray carriage return. It gives '?' once it has
 * said what is wrong. With `in_order`, the options end at the first other word.
 */
int cli_next_option(int argc, char **argv, const struct option *options, bool in_order);

/* Says what is wrong, unless `problem` is NULL because that has been said, and where help is. */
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

/* NULL unless the key holds a string. */
const char *cli_text_at(const json_t *object, const char *key);
/* Appends to the array at `key`, which is made if need be. Takes `value`. */
void cli_append(json_t *object, const char *key, json_t *value);
void cli_set_text(json_t *object, const char *key, const char *text);
/* Sets "ok", "status" and "error". */
void cli_set_failure(json_t *object, enum plugreg_status status, const char *why);
/* Sets all keys of `more`, and releases it. */
void cli_json_merge(json_t *object, json_t *more);

/* Prints "LABEL    text" unless the text is NULL or empty. `more` goes on with the same line. */
void cli_print_line(const char *label, const char *text, const char *joint, const char *more);
/* A line for each string of the array at `key`. */
void cli_print_each(const char *label, const json_t *object, const char *key);

/* Prints a document on stdout and releases it. */
void cli_json_print(json_t *document);

#endif
