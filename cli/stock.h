/* A libnccl or librccl as its maker built it: what it would do, told from its file. */
#ifndef CLI_STOCK_H
#define CLI_STOCK_H

#include "cli/cli.h"
#include "cli/nccl_variables.h"

#include <plugreg/adapter.h>
#include <plugreg/nccl.h>
#include <plugreg/params.h>

#define STOCK_RELEASE(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))
#define STOCK_KINDS 6

/* stock_releases.c */

/* What differs between releases and cannot be seen in the file. */
enum stock_trait {
    STOCK_NET_IS_ONLY_A_SUFFIX,
    STOCK_TUNER_IS_ONLY_A_FILE,
    STOCK_PROFILER_HAS_NO_SUFFIX,
    STOCK_TUNER_BINDS_LAZILY,
    STOCK_TUNER_OPENS_NET_ITSELF,
    STOCK_HAS_STATIC_PLUGIN,
    STOCK_LIMITS_NAMES,
    STOCK_TRIES_ONE_FORM,
    STOCK_HAS_LISTS,
    STOCK_REMEMBERS_LENDER,
    STOCK_HAS_NONE,
    STOCK_PROFILER_BORROWS,
    STOCK_WANTS_RUNNING_INTERFACES,
    STOCK_READS_HOME_VARIABLE,
    STOCK_STRIPS_CARRIAGE_RETURN,
    STOCK_FLAGS_TAKE_WORDS,
    STOCK_IGNORES_NON_NUMBERS,
    STOCK_IS_OLDER_THAN_OUR_WORDS,
    STOCK_IS_NEWER_THAN_WE_KNOW,
};

/* What is assumed without a library. The adapter's default kinds are this release's. */
#define STOCK_ASSUMED STOCK_RELEASE(2, 30, 7)

struct stock;
bool stock_does(const struct stock *stock, enum stock_trait trait);

/* stock_library.c */

struct stock_kind {
    struct plugreg_nccl_kind rules; /* with the library's own prefixes; `variable` may be NULL */
    const char **symbols;           /* in the order tried, then NULL; empty if it lacks the kind */
    const char **companions;
    const char *accepts; /* "ncclNetPlugin_v6 to v12", or NULL */
};

struct stock {
    struct plugreg_file *file; /* NULL if a release is assumed */
    const char *constants;
    size_t constants_size;
    bool is_rccl;
    int release;
    const char *title; /* "NCCL 2.30.7" */
    struct stock_kind kinds[STOCK_KINDS];
};

/* With a NULL path, assumes a release that has both NCCL's and RCCL's names. */
enum plugreg_status stock_read(struct stock *stock, const char *path, char **why);
void stock_close(struct stock *stock);
/* The name ignores case. NULL if NCCL never had such a kind. */
const struct stock_kind *stock_kind(const struct stock *stock, const char *name);

/* Whether a string of the file is `text`, or ends with it, as linkers merge such strings. */
bool stock_file_mentions(struct plugreg_file *file, const char *text);
bool stock_reads(const struct stock *stock, const char *variable);
/* A new set with the library's variables of one prefix, as strings. NULL if memory ran out. */
struct plugreg_params *stock_declare(const struct stock *stock, const char *prefix);

/* stock_find.c */

/* Reads the library that was given, which may be "none", or else the loader's. Sets "libnccl", and
 * adds to "notes". */
enum plugreg_status stock_find(struct stock *stock, const char *given, json_t *report, char **why);
/* False also if either is NULL or absent. */
bool stock_is_same_file(const char *first, const char *second);
/* Appends a path to the array unless that, or `except`, already has the same file. */
void stock_add_file(json_t *paths, const char *path, const char *except);
/* Does that for each file in the folder that matches a shell pattern. */
void stock_add_matches(json_t *paths, const char *folder, const char *pattern, const char *except);

/* stock_settings.c */

struct stock_setting {
    const char *name, *value;
    const char *where;   /* "environment", or "/etc/nccl.conf:4" */
    const char *file;    /* NULL in the environment */
    const char *refusal; /* why our grammar does not take the line, or NULL */
};

/* Highest first, so the first of a name counts. It starts as zeros. */
struct stock_settings {
    struct stock_setting *each;
    size_t count;
};

#define STOCK_EACH(setting, settings)                              \
    for (const struct stock_setting *(setting) = (settings)->each; \
         (setting) && (setting) < (settings)->each + (settings)->count; (setting)++)

void stock_settings_add(struct stock_settings *settings, struct stock_setting setting);
const struct stock_setting *stock_settings_find(const struct stock_settings *settings,
                                                const char *name);
struct stock_settings stock_environment(void);

struct stock_conf {
    const char *path;
    bool is_named; /* by the user, so it must be there */
};

/* The files that the library reads, highest first, and then one with no path. */
const struct stock_conf *stock_confs(const struct stock *stock);
/* The user's file, if there is one and this release would not find it; else it has no path. */
struct stock_conf stock_unread_conf(const struct stock *stock);
/* Says so in the report's "notes". */
void stock_note_unread_conf(const struct stock *stock, json_t *report);

/* The environment and the files, as the library reads them. */
struct stock_settings stock_settings_read(const struct stock *stock);
/* Puts the files' lines into the environment, as the library does, or takes them out again. */
void stock_settings_export(const struct stock_settings *settings, bool exported);

/* stock_meant.c */

/*
 * Adds a file as plugreg's own grammar reads it, which is what its author meant. Appends to the
 * "errors" of `remarks`, to "skipped" for lines that set nothing, and to "harmless" for the rest.
 */
void stock_settings_add_meant(struct stock_settings *settings, const struct stock *stock,
                              struct stock_conf conf, json_t *remarks);

/* stock_loader.c */

/* Follows the library's search for one kind of plugin in a child, and fills a probe's report. */
void stock_probe(const struct stock *stock, const struct stock_settings *settings,
                 const struct stock_kind *kind, double timeout, json_t *report);

#endif
