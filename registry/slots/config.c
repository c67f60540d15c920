/* Checks and copies a slot's spec, and remembers the names that the slot has served. */
#include "registry/slots/config.h"

#include "atomics/name_table.h"
#include "registry/base/failure.h"
#include "registry/base/pack.h"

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

/* Each entry of each list starts with a string, and the last one's is NULL. */
static const void *pack_list(struct packer *packer, const void *list, size_t entry_size)
{
    if (!list)
        return NULL;
    size_t size = 0;
    while (*(const char *const *)((const char *)list + size))
        size += entry_size;
    const char *copy = pack_bytes(packer, list, size + entry_size, _Alignof(void *));
    for (size_t offset = 0; offset < size; offset += entry_size)
        pack_text(packer, (const char *const *)(copy + offset));
    return copy;
}

static void pack_config(struct packer *packer, void *record)
{
    struct slot_config *config = record;
    struct plugreg_slot_spec *spec = &config->spec;
    if (config->extras) {
        struct plugreg_slot_extras extras = *config->extras;
        extras.companions = pack_list(packer, extras.companions, sizeof *extras.companions);
        const void *copy = pack_bytes(packer, &extras, sizeof extras, _Alignof(void *));
        config->extras = packer->block ? copy : config->extras;
    }
    spec->symbols = pack_list(packer, spec->symbols, sizeof *spec->symbols);
    spec->versions = pack_list(packer, spec->versions, sizeof *spec->versions);
    spec->prefixes = pack_list(packer, spec->prefixes, sizeof *spec->prefixes);
    spec->candidates = pack_list(packer, spec->candidates, sizeof *spec->candidates);
    spec->builtins = pack_list(packer, spec->builtins, sizeof *spec->builtins);
    pack_text(packer, &spec->variable);
    spec->name = NULL; /* the slot has it */
}

enum plugreg_status config_create(const struct plugreg *registry, const void *caller,
                                  const struct plugreg_slot_spec *spec,
                                  const struct plugreg_slot_extras *extras,
                                  struct slot_config **result, char **why)
{
    const char *problem = spec_problem(spec);
    if (problem)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the slot's spec %s", spec->name, problem);
    const void *hooks[PLUGREG_HOSTS_MAX] = {PLUGREG_CODE_ADDRESS(spec->init),
                                            PLUGREG_CODE_ADDRESS(spec->fini),
                                            PLUGREG_CODE_ADDRESS(spec->adapt)};
    if (extras)
        memcpy(hooks, extras->host_hooks, sizeof extras->host_hooks);
    struct slot_config config = {
        .caller = caller, .spec = *spec, .extras = extras, .references = 1};
    enum plugreg_status status = plugreg_hosts_find(registry, hooks, &config.hosts, why);
    const void *tenure_hooks[PLUGREG_HOSTS_MAX] = {PLUGREG_CODE_ADDRESS(spec->published),
                                                   PLUGREG_CODE_ADDRESS(spec->retired)};
    if (!status && (spec->published || spec->retired))
        status = plugreg_hosts_find(registry, tenure_hooks, &config.tenure_hosts, why);
    if (!status && !(*result = pack(&config, sizeof config, pack_config)))
        status = fail_no_memory(why);
    if (status) {
        free(config.hosts);
        free(config.tenure_hosts);
    }
    return status;
}

void config_release_locked(struct slot_config *config)
{
    if (config && !--config->references) {
        free(config->hosts);
        free(config->tenure_hosts);
        free(config->served);
        free(config);
    }
}

uint64_t served_hash(const char *name)
{
    return name_hash_long(name, strlen(name)) | 1;
}

bool served_reserve_locked(struct slot_config *config)
{
    if (!config->served)
        config->served = calloc(SERVED_MAX, sizeof *config->served);
    return config->served;
}

/* The place of `hash`; or else the last place, which is free or has the oldest name. */
static size_t served_find(const struct slot_config *config, uint64_t hash)
{
    size_t place = 0;
    while (place < SERVED_MAX - 1 && config->served[place] != hash)
        place++;
    return place;
}

void served_note_locked(struct slot_config *config, uint64_t hash)
{
    memmove(config->served + 1, config->served, served_find(config, hash) * sizeof hash);
    config->served[0] = hash;
}

bool served_includes_locked(const struct slot_config *config, uint64_t hash)
{
    return config->served && config->served[served_find(config, hash)] == hash;
}
