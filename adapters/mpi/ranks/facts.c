#include "adapters/mpi/ranks/facts.h"
#include "registry/base/array.h"

#include <plugreg/listing.h>
#include <plugreg/params.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <stdlib.h>
#include <string.h>

uint64_t facts_hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, seed);
}

static bool make_room(struct facts *facts)
{
    struct fact *each = array_with_room(facts->each, facts->count, sizeof *each);
    facts->each = each ? each : facts->each;
    return each;
}

void facts_add(struct facts *facts, const char *kind, const char *owner, const char *name,
               const char *value)
{
    if (facts->status)
        return;
    size_t title_size = strlen(kind) + 1 + strlen(name) + 1;
    size_t value_size = value ? strlen(value) + 1 : 0;
    char *title = make_room(facts) ? malloc(title_size + value_size) : NULL;
    if (!title) {
        facts->status = PLUGREG_NO_MEMORY;
        return;
    }
    stpcpy(stpcpy(stpcpy(title, kind), " "), name);
    uint64_t key = facts_hash_text(title, facts_hash_text(owner, 0));
    facts->each[facts->count] =
        (struct fact){key, facts_hash_text(value, key), facts->count, title,
                      value ? memcpy(title + title_size, value, value_size) : NULL};
    facts->count++;
}

void facts_add_plugin(struct facts *facts, const struct plugreg_slot *slot,
                      const struct plugreg_plugin *plugin)
{
    if (facts->status)
        return;
    char *value = NULL;
    if (plugin && plugreg_plugin_library(plugin)) {
        facts->status =
            plugreg_library_identify(plugreg_plugin_library(plugin), &value, &facts->why);
    } else if (plugin && asprintf(&value, "built-in %s", plugreg_plugin_path(plugin)) < 0) {
        facts->status = PLUGREG_NO_MEMORY;
        return;
    }
    facts_add(facts, "plugin", NULL, plugreg_slot_name(slot), value);
    free(value);
}

struct collection {
    struct facts *facts;
    const char *const *per_host;
};

static bool is_listed(const char *const *names, const char *name)
{
    for (; names && *names; names++)
        if (!strcmp(*names, name))
            return true;
    return false;
}

static void add_parameter(void *user, const struct plugreg_param_info *info)
{
    const struct collection *collection = user;
    if (!info->per_host && !is_listed(collection->per_host, info->name))
        facts_add(collection->facts, "parameter", info->set, info->name, info->text);
}

void facts_add_registry(struct facts *facts, struct plugreg *registry, const char *const *per_host)
{
    /* A refused setting has been logged, and leaves a value to compare. */
    enum plugreg_status status = plugreg_params_check(registry, &facts->why);
    if (status && status != PLUGREG_BAD_VALUE) {
        facts->status = status;
        return;
    }
    free(facts->why);
    facts->why = NULL;
    const struct plugreg_item *items = NULL;
    facts->status = plugreg_list(registry, &items, &facts->why);
    /* Not a retired plugin's parameters: each rank closes it in its own time. */
    struct collection collection = {facts, per_host};
    plugreg_params_visit_owned(registry, NULL, add_parameter, &collection);
    for (const struct plugreg_item *item = items; item; item = item->next) {
        const struct plugreg_slot *slot =
            item->state == PLUGREG_STATE_SERVING ? plugreg_slot_find(registry, item->slot) : NULL;
        struct plugreg_plugin *plugin = slot ? plugreg_slot_pin(slot) : NULL;
        if (plugin && !is_listed(per_host, item->slot))
            facts_add_plugin(facts, slot, plugin);
        if (plugin && plugreg_plugin_library(plugin))
            plugreg_params_visit_owned(registry, plugreg_plugin_library(plugin), add_parameter,
                                       &collection);
        plugreg_plugin_unpin(plugin);
    }
    plugreg_list_free(items);
}

static int by_key(const void *left, const void *right)
{
    const struct fact *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void facts_seal(struct facts *facts)
{
    if (facts->is_sealed)
        return;
    facts->is_sealed = true;
    if (facts->count)
        qsort(facts->each, facts->count, sizeof *facts->each, by_key);
    size_t kept = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < facts->count; i++) {
        struct fact fact = facts->each[i];
        if (i + 1 < facts->count && facts->each[i + 1].key == fact.key) {
            free(fact.title);
            continue;
        }
        sum += fact.sum;
        fact.sum = sum;
        facts->each[kept++] = fact;
    }
    facts->count = kept;
}

static uint64_t sum_before(const struct facts *facts, size_t end)
{
    return end ? facts->each[end - 1].sum : 0;
}

uint64_t facts_fingerprint(const struct facts *facts, size_t first, uint64_t count)
{
    size_t end = count < facts->count - first ? first + (size_t)count : facts->count;
    return sum_before(facts, end) - sum_before(facts, first);
}

void facts_free(struct facts *facts)
{
    for (size_t i = 0; i < facts->count; i++)
        free(facts->each[i].title);
    free(facts->each);
    free(facts->why);
}
