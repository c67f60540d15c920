/*
 * A stock library's search for a plugin, with each quirk of its release. The NCCL adapter mends
 * those quirks, so it cannot answer for one. No init is called.
 */
#include "cli/probe.h"
#include "cli/stock.h"

#include <stdlib.h>
#include <strings.h>

/* NCCL's own limits: the bytes of a name, and a list's names beside its built-ins. */
#define NAME_BYTES_MAX 254
#define NET_LIST_MAX 14
#define OTHER_LIST_MAX 13

struct request {
    const struct stock *stock;
    const struct stock_settings *settings;
    const struct stock_kind *kind;
};

struct choice {
    struct plugreg_library *library; /* NULL if no external plugin is used */
    const char *symbol;
    struct plugreg_library *lends; /* what other kinds would borrow */
    const char *name;              /* under which it was opened; NULL if it was borrowed */
    enum plugreg_status status;    /* the first failure of a file that is there */
    const char *failure;
    bool is_followed, was_passed_over;
};

struct walk {
    const struct stock *stock;
    const struct stock_settings *settings;
    json_t *report, *attempt;
    struct choice choices[STOCK_KINDS];
    struct plugreg_library **opened;
    size_t opened_count;
};

static bool is(const struct stock_kind *kind, const char *name)
{
    return !strcmp(kind->rules.name, name);
}

static bool does(const struct walk *walk, enum stock_trait trait)
{
    return stock_does(walk->stock, trait);
}

static struct choice *choice_of(struct walk *walk, const struct stock_kind *kind)
{
    return &walk->choices[kind - walk->stock->kinds];
}

static const char *value_of(const struct walk *walk, const char *variable)
{
    const struct stock_setting *setting =
        variable ? stock_settings_find(walk->settings, variable) : NULL;
    return setting ? setting->value : NULL;
}

static const char *table_name(const struct plugreg_library *library, const char *symbol)
{
    const char *name = *(const char *const *)plugreg_library_symbol(library, symbol);
    return name ? name : "";
}

static void begin_attempt(struct walk *walk, const struct stock_kind *kind, const char *name)
{
    walk->attempt = json_pack("{s:s, s:o}", "kind", kind->rules.name, "name", cli_json_text(name));
    cli_append(walk->report, "tried", walk->attempt);
    child_save(walk->report, "loading", name);
}

static void fail_attempt(struct walk *walk, const struct stock_kind *kind,
                         enum plugreg_status status, const char *why)
{
    struct choice *choice = choice_of(walk, kind);
    cli_set_failure(walk->attempt, status, why);
    if (!choice->status || choice->status == PLUGREG_NOT_FOUND) {
        choice->status = status;
        choice->failure = why;
    }
}

static enum plugreg_status load(struct walk *walk, const char *name, unsigned flags,
                                struct plugreg_library **library, char **why)
{
    enum plugreg_status status = plugreg_library_open_from(PROBE_CALLER, name, flags, library, why);
    if (!status) {
        walk->opened = cli_grow(walk->opened, walk->opened_count, sizeof *walk->opened);
        walk->opened[walk->opened_count++] = *library;
    }
    return status;
}

/*
 * In a job, libnccl and what it needs are there before any plugin, and serve the plugin too:
 * conda's newer libstdc++, say. So load those that the plugin asks for.
 */
static void load_shared_needs(struct walk *walk, struct plugreg_file *plugin)
{
    struct plugreg_file *libnccl = walk->stock->file, *file;
    struct plugreg_library *library;
    size_t cursor = 0;
    for (const char *name; libnccl && (name = plugreg_file_next_needed(plugin, &cursor));) {
        if (nccl_matches("lib[nr]ccl.so*", name))
            load(walk, plugreg_file_path(libnccl), PLUGREG_LIBRARY_LAZY, &library, NULL);
        size_t own_cursor = 0;
        for (const char *own; (own = plugreg_file_next_needed(libnccl, &own_cursor));) {
            if (strcmp(own, name) != 0 ||
                !load(walk, name, PLUGREG_LIBRARY_IF_LOADED, &library, NULL) ||
                plugreg_file_open(libnccl, name, &file, NULL))
                continue;
            load(walk, plugreg_file_path(file), PLUGREG_LIBRARY_LAZY, &library, NULL);
            plugreg_file_close(file);
        }
    }
}

static enum plugreg_status open_name(struct walk *walk, const char *name, unsigned flags,
                                     struct plugreg_library **library, char **why)
{
    /* The loader gives what it already has under that soname, before it searches. */
    if (!strchr(name, '/') && !load(walk, name, PLUGREG_LIBRARY_IF_LOADED | flags, library, NULL))
        return PLUGREG_OK;
    struct plugreg_file *file;
    enum plugreg_status status = plugreg_file_open(walk->stock->file, name, &file, why);
    if (status)
        return status;
    cli_set_text(walk->attempt, "path", plugreg_file_path(file));
    load_shared_needs(walk, file);
    status = load(walk, plugreg_file_path(file), flags, library, why);
    plugreg_file_close(file);
    return status;
}

static struct plugreg_library *try_name(struct walk *walk, const struct stock_kind *kind,
                                        const char *name)
{
    if (does(walk, STOCK_LIMITS_NAMES))
        name = cli_format("%.*s", NAME_BYTES_MAX, name);
    begin_attempt(walk, kind, name);
    /* NCCL compares only as many letters as the name has. */
    if (does(walk, STOCK_HAS_STATIC_PLUGIN) && !strncasecmp(name, "STATIC_PLUGIN", strlen(name)))
        name = PLUGREG_HOST_PROGRAM;
    bool is_lazy = is(kind, "tuner") && does(walk, STOCK_TUNER_BINDS_LAZILY);
    struct plugreg_library *library = NULL;
    char *why = NULL;
    enum plugreg_status status =
        strcmp(name, PLUGREG_HOST_PROGRAM) != 0
            ? open_name(walk, name, is_lazy ? PLUGREG_LIBRARY_LAZY : 0, &library, &why)
            : load(walk, name, 0, &library, &why);
    if (status)
        fail_attempt(walk, kind, status, cli_reason(status, why));
    else
        choice_of(walk, kind)->name = name;
    return library;
}

/* Opens `value` by the forms of `named`, which is `kind` or its lender. NULL is the default. */
static struct plugreg_library *try_forms(struct walk *walk, const struct stock_kind *kind,
                                         const struct stock_kind *named, const char *value)
{
    bool is_whole = value && nccl_matches("lib*.so", value), is_path = value && strchr(value, '/');
    bool as_given = value, with_prefix = !is_whole && !is_path;
    if (value && does(walk, STOCK_TRIES_ONE_FORM))
        with_prefix = !(as_given = is_whole);
    if (is(named, "net") && does(walk, STOCK_NET_IS_ONLY_A_SUFFIX))
        with_prefix = !(as_given = false);
    if ((is(named, "tuner") && does(walk, STOCK_TUNER_IS_ONLY_A_FILE)) ||
        (is(named, "profiler") && value && does(walk, STOCK_PROFILER_HAS_NO_SUFFIX)))
        with_prefix = false;
    struct plugreg_library *library = as_given ? try_name(walk, kind, value) : NULL;
    for (const char *const *prefix = named->rules.prefixes; with_prefix && !library && *prefix;
         prefix++)
        library = try_name(walk, kind,
                           cli_format("%s%s%s.so", *prefix, value ? "-" : "", value ? value : ""));
    return library;
}

static const char *first_symbol(const struct plugreg_library *library, const char **symbols)
{
    while (*symbols && !plugreg_library_symbol(library, *symbols))
        symbols++;
    return *symbols;
}

/* Takes the library if it is of use. False if it has no table, and so is closed again. */
static bool consider(struct walk *walk, const struct stock_kind *kind,
                     struct plugreg_library *library)
{
    struct choice *choice = choice_of(walk, kind);
    const char *path = plugreg_library_describe(library).path;
    cli_set_text(walk->attempt, "path", path);
    probe_set_tables(walk->attempt, library);
    child_save(walk->report, "reading the table of", cli_text_at(walk->attempt, "name"));
    const char *symbol = first_symbol(library, kind->symbols);
    if (!symbol) {
        bool is_program = choice->name && !strcmp(choice->name, PLUGREG_HOST_PROGRAM);
        fail_attempt(walk, kind, PLUGREG_WRONG_VERSION,
                     is_program ? "this means a table in the job's own program, which cannot be "
                                  "seen from here"
                                : cli_format("%s has no table that %s accepts, which is %s", path,
                                             walk->stock->title, kind->accepts));
        return false;
    }
    const char *wanted = value_of(walk, kind->rules.choice_variable);
    if (wanted && !plugreg_text_alike(wanted, table_name(library, symbol))) {
        choice->was_passed_over = true;
        fail_attempt(walk, kind, PLUGREG_REFUSED,
                     cli_format("its table is called '%s', and %s asks for another",
                                table_name(library, symbol), kind->rules.choice_variable));
    } else {
        choice->library = library;
        choice->symbol = symbol;
    }
    return true;
}

/* True if a library opened. */
static bool try_own(struct walk *walk, const struct stock_kind *kind, const char *value)
{
    struct choice *choice = choice_of(walk, kind);
    struct plugreg_library *library = try_forms(walk, kind, kind, value);
    if (library || !does(walk, STOCK_REMEMBERS_LENDER))
        choice->lends = library && consider(walk, kind, library) ? library : NULL;
    return library;
}

static void try_list(struct walk *walk, const struct stock_kind *kind, const char *value)
{
    char *rest = cli_format("%s", value);
    size_t room = is(kind, "net") ? NET_LIST_MAX : OTHER_LIST_MAX;
    for (const char *name;
         room && !choice_of(walk, kind)->library && (name = strsep(&rest, ","));) {
        if (*name && strlen(name) <= NAME_BYTES_MAX) {
            try_own(walk, kind, name);
            room--;
        }
    }
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static const struct choice *follow(struct walk *walk, const struct stock_kind *kind);

static void borrow(struct walk *walk, const struct stock_kind *kind,
                   const struct stock_kind *lender)
{
    struct plugreg_library *library;
    if (is(kind, "tuner") && does(walk, STOCK_TUNER_OPENS_NET_ITSELF)) {
        library =
            try_forms(walk, kind, lender, unless_empty(value_of(walk, lender->rules.variable)));
    } else if ((library = follow(walk, lender)->lends)) {
        begin_attempt(walk, kind, cli_format("the %s library", lender->rules.name));
    }
    choice_of(walk, kind)->name = NULL;
    if (library)
        consider(walk, kind, library);
}

static bool may_borrow(const struct walk *walk, const struct stock_kind *kind)
{
    return kind->rules.lenders && !(is(kind, "tuner") && does(walk, STOCK_TUNER_IS_ONLY_A_FILE)) &&
           (!is(kind, "profiler") || does(walk, STOCK_PROFILER_BORROWS));
}

static const struct choice *follow(struct walk *walk, const struct stock_kind *kind)
{
    struct choice *choice = choice_of(walk, kind);
    if (choice->is_followed || !kind->accepts)
        return choice;
    choice->is_followed = true;
    const char *value = value_of(walk, kind->rules.variable);
    bool is_off = value && does(walk, STOCK_HAS_NONE) && plugreg_text_alike(value, "none");
    bool is_settled = is_off;
    /* The first releases with gin have no variable for it, and look only in the net library. */
    if (!is_off && (kind->rules.variable || is(kind, "net"))) {
        if (value && kind->rules.rules & PLUGREG_NCCL_LIST && does(walk, STOCK_HAS_LISTS))
            try_list(walk, kind, value);
        else
            is_settled = try_own(walk, kind, unless_empty(value));
    }
    if (kind == stock_kind(walk->stock, cli_text_at(walk->report, "kind")) && !choice->library &&
        choice->status && !choice->was_passed_over)
        cli_set_text(walk->report, choice->status == PLUGREG_NOT_FOUND ? "absent" : "unusable",
                     choice->failure);
    if (!may_borrow(walk, kind) ||
        (is_settled && !(kind->rules.rules & PLUGREG_NCCL_ALWAYS_BORROW)))
        return choice;
    for (const char *const *lender = kind->rules.lenders; *lender && !choice->library; lender++)
        borrow(walk, kind, stock_kind(walk->stock, *lender));
    return choice;
}

/* RCCL and later releases may have more, whose names are then in the file. */
static const char *find_builtin(const struct walk *walk, const char *name)
{
    if (!name || plugreg_text_alike(name, "IB"))
        return "IB";
    if (plugreg_text_alike(name, "Socket"))
        return "Socket";
    bool may_have_more = walk->stock->is_rccl || does(walk, STOCK_IS_NEWER_THAN_WE_KNOW);
    return may_have_more && *name && stock_file_mentions(walk->stock->file, name) ? name : NULL;
}

static json_t *describe_table(const struct plugreg_library *library, const char *symbol)
{
    return json_pack("{s:s, s:i, s:o}", "symbol", symbol, "version",
                     (int)strtol(strrchr(symbol, 'v') + 1, NULL, 10), "table_name",
                     cli_json_text(table_name(library, symbol)));
}

static void report_use(const struct walk *walk, const struct stock_kind *kind,
                       const struct choice *choice)
{
    json_t *report = walk->report;
    json_object_set_new(report, "ok", json_true());
    probe_set_library(report, choice->library);
    cli_json_merge(report, describe_table(choice->library, choice->symbol));
    const char *companion = first_symbol(choice->library, kind->companions);
    if (companion)
        json_object_set_new(report, "companion", describe_table(choice->library, companion));
    if (!walk->stock->file && choice->name && nccl_matches("librccl-*", choice->name))
        cli_append(
            report, "notes",
            cli_json_text(cli_format(
                "%s is a name that RCCL tries by itself; NCCL needs it spelt out", choice->name)));
}

static void give_verdict(struct walk *walk, const struct stock_kind *kind)
{
    const struct stock_kind *net = stock_kind(walk->stock, "net");
    const char *wanted = value_of(walk, net->rules.choice_variable);
    const char *builtin = find_builtin(walk, wanted);
    /* NCCL loads the net plugin before all but the env plugin, and stops if it gets no network. */
    if (may_borrow(walk, kind) || !builtin)
        follow(walk, net);
    const struct choice *choice = follow(walk, kind);
    if (!builtin && !choice_of(walk, net)->library) {
        json_object_set_new(walk->report, "no_network", json_true());
        cli_set_failure(walk->report, PLUGREG_NOT_FOUND,
                        cli_format("no usable plugin is called '%s', as NCCL_NET asks, so no "
                                   "communicator can be made; correct or unset NCCL_NET",
                                   wanted));
    } else if (choice->library) {
        report_use(walk, kind, choice);
    } else {
        cli_set_failure(walk->report, choice->status ? choice->status : PLUGREG_NOT_FOUND,
                        kind == net ? cli_format("no external plugin is used; the built-in %s is "
                                                 "tried next",
                                                 builtin)
                                    : "no external plugin is used");
    }
}

static void walk_in_child(const void *user, json_t *report)
{
    const struct request *request = user;
    struct walk walk = {.stock = request->stock, .settings = request->settings, .report = report};
    stock_settings_export(request->settings, true);
    give_verdict(&walk, request->kind);
    while (walk.opened_count--) {
        struct plugreg_library *library = walk.opened[walk.opened_count];
        child_save(report, "unloading", plugreg_library_describe(library).path);
        plugreg_library_close(library);
    }
}

void stock_probe(const struct stock *stock, const struct stock_settings *settings,
                 const struct stock_kind *kind, double timeout, json_t *report)
{
    cli_set_text(report, "kind", kind->rules.name);
    cli_set_text(report, "accepts", kind->accepts);
    if (!kind->accepts) {
        cli_set_failure(report, PLUGREG_WRONG_VERSION,
                        cli_format("%s has no %s plugins", stock->title, kind->rules.name));
        return;
    }
    struct child child = {.work = walk_in_child,
                          .request = &(struct request){stock, settings, kind},
                          .name = kind->rules.name,
                          .timeout = timeout,
                          .reports_output = true};
    child_run(&child, report);
    if (child.had_accident)
        json_object_set_new(report, "accident", json_true());
    child_clear(&child);
}
