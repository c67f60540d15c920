/* The search for long names, and the writer's side of the table. */
#include "atomics/name_table.h"

#include "atomics/name_medium.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/*
 * The least number of cells for each name. Once a table has outgrown the caches, more would not
 * make it faster.
 */
#define SPREAD_SMALL 8
#define SPREAD_LARGE 4
#define SMALL_CELLS_MAX ((size_t)1 << 15)

/* Stands in the cell of a name that was removed. No name is this long. */
static struct name removed = {.length = UINT32_MAX};

uint64_t name_hash_long(const char *text, size_t length)
{
    return XXH3_64bits(text, length);
}

static uint64_t name_hash(const struct name *name)
{
    if (name->length <= NAME_SHORT_MAX)
        return name_hash_short(name->words, name->length);
    if (name->length > NAME_MEDIUM_MAX)
        return name_hash_long(name->text, name->length);
    name_pair pairs[NAME_PAIRS];
    name_read_pairs(pairs, name->text, name->length);
    return name_hash_medium(pairs, name->length);
}

/* Not inlined, so that a short name's search saves only the registers that it needs. */
__attribute__((noinline)) static struct name *find_longer(const struct name_table *table,
                                                          const char *text, size_t length)
{
    if (length <= NAME_MEDIUM_MAX)
        return name_table_find_medium(table, text, length);
    const struct name_cells *cells = name_cells_of(table);
    if (!cells || length >= removed.length)
        return NULL;
    for (uint64_t index = name_hash_long(text, length);; index++) {
        struct name *name = name_at(cells, index);
        if (!name || (name->length == length && !memcmp(name->text, text, length)))
            return name;
    }
}

struct name *name_table_find(const struct name_table *table, const char *text, size_t length)
{
    return PLUGREG_LIKELY_(length <= NAME_SHORT_MAX) ? name_table_find_short(table, text, length)
                                                     : find_longer(table, text, length);
}

static size_t room_in(size_t cells)
{
    return cells / (cells <= SMALL_CELLS_MAX ? SPREAD_SMALL : SPREAD_LARGE);
}

/* The first cell that holds `content`, among those that a search for `name` goes through. */
static struct name **cell_with(struct name_cells *cells, const struct name *name,
                               const struct name *content)
{
    uint64_t index = name_hash(name);
    while (cells->at[index & cells->mask] != content)
        index++;
    return &cells->at[index & cells->mask];
}

static void put(struct name_cells *cells, const struct name *name, const struct name *old,
                struct name *content)
{
    __atomic_store_n(cell_with(cells, name, old), content, __ATOMIC_RELEASE);
}

static void publish(struct name_table *table, struct name_cells *cells, name_table_retire *retire)
{
    struct name_cells *old = table->cells;
    __atomic_store_n(&table->cells, cells, __ATOMIC_RELEASE);
    if (old)
        retire(&old->retired, name_cells_size(old->mask + 1));
}

bool name_table_reserve(struct name_table *table, size_t more, name_table_retire *retire)
{
    const struct name_cells *old = table->cells;
    if (old && table->added + more <= room_in(old->mask + 1))
        return true;

    /* The spare half keeps rebuilding linear when names come and go. */
    size_t count = 32;
    while (room_in(count) < table->count + table->count / 2 + more)
        count *= 2;
    struct name_cells *cells = calloc(1, name_cells_size(count));
    if (!cells)
        return false;
    cells->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->at[i] && old->at[i] != &removed)
            put(cells, old->at[i], NULL, old->at[i]);
    table->added = table->count;
    publish(table, cells, retire);
    return true;
}

void name_table_add(struct name_table *table, struct name *name)
{
    put(table->cells, name, NULL, name);
    table->count++;
    table->added++;
}

void name_table_remove(struct name_table *table, const struct name *name)
{
    put(table->cells, name, name, &removed);
    table->count--;
}

void name_table_replace(struct name_table *table, const struct name *old, struct name *name)
{
    put(table->cells, old, old, name);
}

void name_table_clear(struct name_table *table, name_table_retire *retire)
{
    publish(table, NULL, retire);
    table->count = table->added = 0;
}
