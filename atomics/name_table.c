#include "atomics/name_table.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* On average, of seven. Few buckets overflow, and one that has not always ends a search. */
#define NAMES_PER_BUCKET 3

uint64_t name_hash_long(const char *text, size_t length)
{
    return XXH3_64bits(text, length);
}

/* Flattened, to inline the hash. */
__attribute__((flatten)) struct name *name_table_look_up_any(const struct name_table *table,
                                                             const char *text, size_t length)
{
    struct plugreg_guard guard = plugreg_read_begin();
    struct name *found = name_table_find(table, text, length);
    plugreg_read_end(guard);
    return found;
}

static size_t buckets_size(size_t count)
{
    return sizeof(struct name_buckets) + count * sizeof(struct name_bucket);
}

static bool is_used(const struct name_bucket *bucket, int place)
{
    return bucket->tags >> (8 * place) & 0x80;
}

static void buckets_add(struct name_buckets *buckets, struct name *name)
{
    uint64_t hash = name_hash(name);
    for (uint64_t index = hash;; index++) {
        struct name_bucket *bucket = &buckets->at[index & buckets->mask];
        uint64_t unused = ~bucket->tags & NAME_TAG_USED;
        if (unused) {
            int place = __builtin_ctzll(unused) / 8;
            __atomic_store_n(&bucket->names[place], name, __ATOMIC_RELEASE);
            __atomic_store_n(&bucket->tags, bucket->tags | name_tag(hash) << (8 * place),
                             __ATOMIC_RELEASE);
            return;
        }
        __atomic_store_n(&bucket->tags, bucket->tags | NAME_OVERFLOWED, __ATOMIC_RELEASE);
    }
}

static void publish(struct name_table *table, struct name_buckets *buckets,
                    name_table_retire *retire)
{
    struct name_buckets *old = table->buckets;
    __atomic_store_n(&table->buckets, buckets, __ATOMIC_RELEASE);
    if (old)
        retire(&old->retired, buckets_size(old->mask + 1));
}

bool name_table_reserve(struct name_table *table, size_t more, name_table_retire *retire)
{
    const struct name_buckets *old = table->buckets;
    if (old && table->added + more <= (old->mask + 1) * NAMES_PER_BUCKET)
        return true;

    /* The spare half keeps rebuilding linear when names come and go. */
    size_t count = 4;
    while (count * NAMES_PER_BUCKET < table->count + table->count / 2 + more)
        count *= 2;
    struct name_buckets *buckets =
        aligned_alloc(_Alignof(struct name_buckets), buckets_size(count));
    if (!buckets)
        return false;
    memset(buckets, 0, buckets_size(count));
    buckets->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        for (int place = 0; place < NAME_BUCKET_SIZE; place++)
            if (is_used(&old->at[i], place))
                buckets_add(buckets, old->at[i].names[place]);
    table->added = table->count;
    publish(table, buckets, retire);
    return true;
}

void name_table_add(struct name_table *table, struct name *name)
{
    buckets_add(table->buckets, name);
    table->count++;
    table->added++;
}

static struct name_bucket *locate(struct name_buckets *buckets, const struct name *name, int *place)
{
    for (uint64_t index = name_hash(name);; index++) {
        struct name_bucket *bucket = &buckets->at[index & buckets->mask];
        for (*place = 0; *place < NAME_BUCKET_SIZE; ++*place)
            if (is_used(bucket, *place) && bucket->names[*place] == name)
                return bucket;
    }
}

/* The pointer stays, for a reader that has seen the tag. */
void name_table_remove(struct name_table *table, const struct name *name)
{
    int place;
    struct name_bucket *bucket = locate(table->buckets, name, &place);
    __atomic_store_n(&bucket->tags, bucket->tags & ~(UINT64_C(0xff) << (8 * place)),
                     __ATOMIC_RELEASE);
    table->count--;
}

void name_table_replace(struct name_table *table, const struct name *old, struct name *name)
{
    int place;
    struct name_bucket *bucket = locate(table->buckets, old, &place);
    __atomic_store_n(&bucket->names[place], name, __ATOMIC_RELEASE);
}

void name_table_clear(struct name_table *table, name_table_retire *retire)
{
    publish(table, NULL, retire);
    table->count = table->added = 0;
}
