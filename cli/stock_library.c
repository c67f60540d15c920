/* Reads a library's release, its kinds of plugin and its variables from the strings in its file. */
#include "cli/stock.h"

#include <stdlib.h>

static const char *find(const struct stock *stock, const char *from, const char *text)
{
    return memmem(from, (size_t)(stock->constants + stock->constants_size - from), text,
                  strlen(text));
}

/* The section need not end with a NUL. */
static const char *text_at(const struct stock *stock, const char *at, size_t most)
{
    size_t left = (size_t)(stock->constants + stock->constants_size - at);
    return cli_format("%.*s", (int)(left < most ? left : most), at);
}

bool stock_file_mentions(struct plugreg_file *file, const char *text)
{
    size_t size;
    const char *constants = plugreg_file_constants(file, &size);
    for (const char *at = constants;
         at && (at = memmem(at, size - (size_t)(at - constants), text, strlen(text) + 1)); at++)
        if (at == constants || at[-1] != '_') /* OFI_NCCL_PROTOCOL is not NCCL_PROTOCOL */
            return true;
    return false;
}

bool stock_reads(const struct stock *stock, const char *variable)
{
    if (!stock->file)
        return nccl_variable_find(variable);
    return nccl_has_prefix(variable) && stock_file_mentions(stock->file, variable);
}

struct declaration {
    const char *prefix;
    struct plugreg_param_spec *specs;
    size_t count;
};

static void declare(void *user, const char *name)
{
    struct declaration *all = user;
    /* The set itself looks after the name of its file. */
    if (!nccl_matches(cli_format("%s?*", all->prefix), name) || nccl_matches("*_CONF_FILE", name))
        return;
    name += strlen(all->prefix);
    for (size_t i = 0; i < all->count; i++)
        if (!strcmp(all->specs[i].name, name))
            return;
    all->specs = cli_grow(all->specs, all->count, sizeof *all->specs);
    all->specs[all->count++] = (struct plugreg_param_spec){
        .name = cli_format("%s", name), .type = PLUGREG_TYPE_STRING, .help = ""};
}

struct plugreg_params *stock_declare(const struct stock *stock, const char *prefix)
{
    struct declaration all = {.prefix = prefix};
    if (!stock->file)
        nccl_variables_visit(declare, &all);
    for (const char *at = stock->constants; stock->file && (at = find(stock, at, prefix)); at++) {
        const char *name = text_at(stock, at, NCCL_WORD_MAX);
        if (nccl_is_name(name) && strlen(name) < NCCL_WORD_MAX)
            declare(&all, name);
    }
    struct plugreg_params *set = NULL;
    plugreg_params_create("nccl", prefix, NULL, all.specs, all.count, &set, NULL, NULL);
    return set;
}

/* 0 unless the text starts with three numbers and two dots. */
static int parse_release(const char *text)
{
    int release = 0;
    for (int part = 0; part < 3; part++) {
        size_t digits = strspn(text, "0123456789");
        if (!digits || digits > 3 || (part < 2 && text[digits] != '.'))
            return 0;
        release = release * 1000 + (int)strtol(text, NULL, 10);
        text += digits + 1;
    }
    return release;
}

/* "NCCL version 2.30.7+cuda12.9", or "RCCL version : 2.21.5". */
static int find_release(const struct stock *stock, const char *label)
{
    int release = 0;
    for (const char *at = stock->constants; !release && (at = find(stock, at, label)); at++) {
        const char *rest = text_at(stock, at + strlen(label), NCCL_WORD_MAX);
        release = parse_release(rest + strspn(rest, " :"));
    }
    return release;
}

static bool accepts(const struct stock *stock, const struct plugreg_nccl_symbols *symbols,
                    int version, const char *symbol)
{
    return stock->file
               ? memmem(stock->constants, stock->constants_size, symbol, strlen(symbol) + 1) != NULL
               : version >= symbols->oldest && version <= symbols->newest;
}

/* Newest first, as NCCL tries them. Returns their range in words, or NULL if there are none. */
static const char *add_symbols(const struct stock *stock,
                               const struct plugreg_nccl_symbols *symbols, int highest,
                               const char **list)
{
    int newest = 0, oldest = 0;
    while (*list)
        list++;
    for (int version = highest; symbols->stem && version > 0; version--) {
        const char *symbol = cli_format("%s_v%d", symbols->stem, version);
        if (!accepts(stock, symbols, version, symbol))
            continue;
        *list++ = symbol;
        newest = newest ? newest : version;
        oldest = version;
    }
    if (newest == oldest)
        return newest ? list[-1] : NULL;
    return cli_format("%s_v%d to v%d", symbols->stem, oldest, newest);
}

/* RCCL has changed some of them back and forth. A compiler may have put a short one into code. */
static const char *const *find_prefixes(const struct stock *stock, const char *kind)
{
    const char **prefixes = cli_alloc(2, sizeof *prefixes);
    const char *nccl = cli_format("libnccl-%s", kind), *rccl = cli_format("librccl-%s", kind);
    bool is_rccl = stock->is_rccl &&
                   (find(stock, stock->constants, rccl) || !find(stock, stock->constants, nccl));
    prefixes[0] = is_rccl ? rccl : nccl;
    return prefixes;
}

static void read_kind(const struct stock *stock, struct stock_kind *kind, const char *name)
{
    enum {
        VERSION_MAX = 48
    };
    struct plugreg_nccl_kind *rules = &kind->rules;
    plugreg_nccl_default_kind(name, rules);
    kind->symbols = cli_alloc(2 * VERSION_MAX + 1, sizeof *kind->symbols);
    kind->companions = cli_alloc(VERSION_MAX + 1, sizeof *kind->companions);
    kind->accepts = add_symbols(stock, &rules->symbols, VERSION_MAX, kind->symbols);
    if (!kind->accepts)
        return;
    const char *others =
        add_symbols(stock, &rules->other_symbols, rules->other_symbols.newest, kind->symbols);
    if (others)
        kind->accepts = cli_format("%s, or %s", kind->accepts, others);
    add_symbols(stock, &rules->companion_symbols, VERSION_MAX, kind->companions);
    if (stock->file)
        rules->prefixes = find_prefixes(stock, name);
    if (!stock_reads(stock, rules->variable))
        rules->variable = NULL;
}

static enum plugreg_status read_release(struct stock *stock, char **why)
{
    const char *path = plugreg_file_path(stock->file);
    stock->constants = plugreg_file_constants(stock->file, &stock->constants_size);
    if (!stock->constants_size)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "%s has no .rodata section to read; name a libnccl.so.2 or "
                            "librccl.so.1 that still has its section headers",
                            path);
    stock->release = find_release(stock, "RCCL version");
    stock->is_rccl = stock->release;
    if (!stock->is_rccl && !(stock->release = find_release(stock, "NCCL version")))
        return plugreg_fail(why, PLUGREG_INVALID,
                            "%s holds no version of NCCL or RCCL; name a libnccl.so.2, a "
                            "librccl.so.1, or a library that has one linked in",
                            path);
    return PLUGREG_OK;
}

enum plugreg_status stock_read(struct stock *stock, const char *path, char **why)
{
    *stock = (struct stock){.release = STOCK_ASSUMED};
    enum plugreg_status status;
    if (path && ((status = plugreg_file_open(NULL, path, &stock->file, why)) ||
                 (status = read_release(stock, why)))) {
        stock_close(stock);
        return status;
    }
    stock->title =
        cli_format("%s %d.%d.%d", stock->is_rccl ? "RCCL" : "NCCL", stock->release / 1000000,
                   stock->release / 1000 % 1000, stock->release % 1000);
    for (size_t i = 0; i < STOCK_KINDS; i++)
        read_kind(stock, &stock->kinds[i], plugreg_nccl_default_kind_name(i));
    return PLUGREG_OK;
}

void stock_close(struct stock *stock)
{
    plugreg_file_close(stock->file);
    stock->file = NULL;
}

const struct stock_kind *stock_kind(const struct stock *stock, const char *name)
{
    for (size_t i = 0; i < STOCK_KINDS; i++)
        if (plugreg_text_alike(stock->kinds[i].rules.name, name))
            return &stock->kinds[i];
    return NULL;
}
