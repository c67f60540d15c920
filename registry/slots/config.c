#include "registry/slots/config.h"

#include "registry/base/failure.h"

#include <stdlib.h>

#define TABLE_SIZE_MAX ((size_t)1 << 20)

static const char *spec_problem(const struct plugreg_slot_spec *spec)
{
    if (!spec->symbols == !spec->versions)
        return "needs either `symbols` or `versions`";
    if (spec->versions && !spec->versions->symbol)
        return "lists no version";
    if (spec->adapt && !spec->versions)
        return "has `adapt` but no `versions`";
    if (!spec->table_size && (spec->symbols || spec->adapt))
        return "needs `table_size`";
    if (spec->table_size > TABLE_SIZE_MAX)
        return "has a `table_size` above the limit of 1 MiB";
    for (const struct plugreg_symbol *symbol = spec->symbols; symbol && symbol->name; symbol++)
        if (symbol->offset > spec->table_size || spec->table_size - symbol->offset < sizeof(void *))
            return "has a symbol that lies outside `table_size`";
    for (const struct plugreg_builtin *builtin = spec->builtins; builtin && builtin->name;
         builtin++)
        if (!builtin->table)
            return "has a built-in without a table";
    return NULL;
}

/* Runs twice: without a base to measure, and with one to copy. */
struct packer {
    char *base;
    size_t used;
};

static void *pack(struct packer *packer, const void *bytes, size_t size, size_t alignment)
{
    size_t offset = (packer->used + alignment - 1) / alignment * alignment;
    packer->used = offset + size;
    return packer->base ? memcpy(packer->base + offset, bytes, size) : NULL;
}

static const char *pack_text(struct packer *packer, const char *text)
{
    return text ? pack(packer, text, strlen(text) + 1, 1) : NULL;
}

static const char *entry_text(const void *list, size_t offset)
{
    return *(const char *const *)((const char *)list + offset);
}

/* Each entry of each list starts with a string, and the last one's is NULL. */
static const void *pack_list(struct packer *packer, const void *list, size_t entry_size)
{
    if (!list)
        return NULL;
    size_t size = 0;
    while (entry_text(list, size))
        size += entry_size;
    char *copy = pack(packer, list, size + entry_size, _Alignof(void *));
    for (size_t offset = 0; offset < size; offset += entry_size) {
        const char *text = pack_text(packer, entry_text(list, offset));
        if (copy)
            memcpy(copy + offset, &text, sizeof text);
    }
    return copy;
}

static struct plugreg_slot_spec pack_spec(struct packer *packer, struct plugreg_slot_spec spec)
{
    packer->used = sizeof(struct slot_config);
    spec.symbols = pack_list(packer, spec.symbols, sizeof *spec.symbols);
    spec.versions = pack_list(packer, spec.versions, sizeof *spec.versions);
    spec.prefixes = pack_list(packer, spec.prefixes, sizeof *spec.prefixes);
    spec.candidates = pack_list(packer, spec.candidates, sizeof *spec.candidates);
    spec.builtins = pack_list(packer, spec.builtins, sizeof *spec.builtins);
    spec.variable = pack_text(packer, spec.variable);
    spec.name = NULL; /* the slot has it */
    return spec;
}

enum plugreg_status config_create(const void *caller, const struct plugreg_slot_spec *spec,
                                  struct slot_config **result, char **why)
{
    const char *problem = spec_problem(spec);
    if (problem)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the slot's spec %s", spec->name, problem);
    struct packer packer = {0};
    pack_spec(&packer, *spec);
    struct slot_config *config = malloc(packer.used);
    if (!config)
        return fail_no_memory(why);
    packer.base = (char *)config;
    *config = (struct slot_config){1, caller, pack_spec(&packer, *spec)};
    *result = config;
    return PLUGREG_OK;
}

void config_release_locked(struct slot_config *config)
{
    if (config && !--config->references)
        free(config);
}
