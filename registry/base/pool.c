/* A pool hands out memory from chunks of growing size. The first lies in the pool's own block. */
#include "registry/base/pool.h"

#include "atomics/name_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_BYTES 384
#define CHUNK_BYTES_MAX ((size_t)64 << 10)
#define ALIGNMENT sizeof(uint64_t)

struct chunk {
    struct chunk *next;
    uint64_t bytes[];
};

/* A block from malloc that is freed with the pool. */
struct adopted {
    struct adopted *next;
    void *block;
};

struct pool {
    struct retired_memory retired;
    struct chunk *chunks;
    struct adopted *adopted;
    char *next;
    size_t left, size;
    bool failed;
    uint64_t first[FIRST_BYTES / sizeof(uint64_t)];
};

struct pool *pool_create(void)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (pool) {
        pool->next = (char *)pool->first;
        pool->left = sizeof pool->first;
        pool->size = sizeof *pool;
    }
    return pool;
}

static bool grow(struct pool *pool, size_t needed)
{
    size_t size = pool->size < CHUNK_BYTES_MAX ? pool->size : CHUNK_BYTES_MAX;
    if (size < needed)
        size = needed;
    struct chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) {
        pool->failed = true;
        return false;
    }
    chunk->next = pool->chunks;
    pool->chunks = chunk;
    pool->next = (char *)chunk->bytes;
    pool->left = size;
    pool->size += size;
    return true;
}

void *pool_alloc(struct pool *pool, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (pool_failed(pool) || (size > pool->left && !grow(pool, size)))
        return NULL;
    void *memory = pool->next;
    pool->next += size;
    pool->left -= size;
    return memory;
}

void *pool_alloc_aligned(struct pool *pool, size_t size, size_t alignment)
{
    char *memory = pool_alloc(pool, size + alignment - ALIGNMENT);
    return memory ? memory + -(uintptr_t)memory % alignment : NULL;
}

char *pool_copy(struct pool *pool, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    char *copy = pool_alloc(pool, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    if (pool_failed(pool))
        return NULL;
    char *text, *copy = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) {
        pool->failed = true;
    } else {
        copy = pool_copy(pool, text);
        free(text);
    }
    va_end(arguments);
    return copy;
}

bool pool_failed(const struct pool *pool)
{
    return !pool || pool->failed;
}

static bool adopt(struct pool *pool, void *block, size_t size)
{
    struct adopted *adopted = pool_alloc(pool, sizeof *adopted);
    if (!adopted) {
        free(block);
        return false;
    }
    *adopted = (struct adopted){pool->adopted, block};
    pool->adopted = adopted;
    pool->size += size;
    return true;
}

bool pool_reserve_names(struct pool *pool, struct name_table *table, size_t count)
{
    if (pool_failed(pool))
        return false;
    pool->failed = !name_table_reserve(table, count, NULL);
    return !pool->failed && adopt(pool, table->cells, name_cells_size(table->cells->mask + 1));
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (const struct adopted *adopted = pool->adopted; adopted; adopted = adopted->next)
        free(adopted->block);
    while (pool->chunks) {
        struct chunk *chunk = pool->chunks;
        pool->chunks = chunk->next;
        free(chunk);
    }
    free(pool);
}

static void release(struct retired_memory *memory)
{
    pool_free((struct pool *)memory);
}

struct retired_memory *pool_as_retired(struct pool *pool)
{
    pool->retired = (struct retired_memory){.release = release, .size = pool->size};
    return &pool->retired;
}
