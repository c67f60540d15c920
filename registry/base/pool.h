/* Memory that is built up in many small pieces, published once, and freed together. */
#ifndef REGISTRY_BASE_POOL_H
#define REGISTRY_BASE_POOL_H

#include <plugreg/detail/base.h>

struct name_table;
struct pool;

/* NULL if memory ran out; the calls below then fail too. */
struct pool *pool_create(void);

/*
 * Each gives NULL if memory ran out. All later calls then fail too, so it is enough to test the
 * last one, or pool_failed.
 */
void *pool_alloc(struct pool *pool, size_t size); /* zeroed */
void *pool_alloc_aligned(struct pool *pool, size_t size, size_t alignment);
char *pool_copy(struct pool *pool, const char *text); /* NULL stays NULL */
char *pool_format(struct pool *pool, const char *format, ...) PLUGREG_PRINTF(2, 3);
bool pool_failed(const struct pool *pool);

/* Gives an empty table room for `count` names, for good. Until it is published it needs no lock. */
bool pool_reserve_names(struct pool *pool, struct name_table *table, size_t count);

/* NULL is ignored. */
void pool_free(struct pool *pool);

/* The record by which the pool is retired. It has the pool's size, and the call that frees it. */
struct retired_memory *pool_as_retired(struct pool *pool);

#endif
