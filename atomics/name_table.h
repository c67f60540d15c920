/*
 * A table of names that readers search inside a read section while one writer changes it. A bucket
 * is one cache line: seven pointers, and a word with a tag byte for each. A search tests all the
 * tags at once and then compares one name, so it rarely takes a branch that it did not expect.
 */
#ifndef ATOMICS_NAME_TABLE_H
#define ATOMICS_NAME_TABLE_H

#include "atomics/retired_memory.h"

#include <plugreg/read.h>

#include <string.h>

#define NAME_INLINE_MAX 32
#define NAME_BUCKET_SIZE 7
#define NAME_TAG_ONES UINT64_C(0x0001010101010101)
#define NAME_TAG_USED (NAME_TAG_ONES << 7)
#define NAME_OVERFLOWED (UINT64_C(1) << 63) /* some name that belongs here is further on */

/* Embedded in what is named. The words hold all of a short name, and are zero for a long one. */
struct name {
    uint64_t words[4];
    size_t length;
    const char *text;
};

struct name_bucket {
    _Alignas(64) uint64_t tags;
    struct name *names[NAME_BUCKET_SIZE];
};

struct name_buckets {
    struct retired_memory retired;
    size_t mask;
    struct name_bucket at[];
};

/* All zero is an empty table. */
struct name_table {
    struct name_buckets *buckets;
    size_t count;
    size_t added; /* since the buckets were built: removals leave overflow marks behind */
};

/* `text` is not copied. */
PLUGREG_INLINE struct name name_make(const char *text, size_t length)
{
    struct name name = {.length = length, .text = text};
    if (length > NAME_INLINE_MAX)
        return name;
    if (PLUGREG_LIKELY_(length >= 8)) {
        size_t last = length - 8;
        memcpy(&name.words[0], text, 8);
        memcpy(&name.words[1], text + (last < 8 ? last : 8), 8);
        memcpy(&name.words[2], text + (last < 16 ? last : 16), 8);
        memcpy(&name.words[3], text + last, 8);
    } else if (length >= 4) {
        uint32_t first, last;
        memcpy(&first, text, 4);
        memcpy(&last, text + length - 4, 4);
        name.words[0] = (uint64_t)last << 32 | first;
    } else if (length) {
        const unsigned char *bytes = (const unsigned char *)text;
        name.words[0] =
            (uint64_t)bytes[0] << 16 | (uint64_t)bytes[length / 2] << 8 | bytes[length - 1];
    }
    return name;
}

uint64_t name_hash_long(const char *text, size_t length);

static inline uint64_t name_fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The constants are the fractional bits of the square roots of 2, 3, 5 and 7. */
PLUGREG_INLINE uint64_t name_hash(const struct name *name)
{
    if (name->length > NAME_INLINE_MAX)
        return name_hash_long(name->text, name->length);
    return name_fold(name->words[0] ^ UINT64_C(0x6a09e667f3bcc908),
                     name->words[1] ^ UINT64_C(0xbb67ae8584caa73b)) +
           name_fold(name->words[2] ^ UINT64_C(0x3c6ef372fe94f82b) ^ name->length,
                     name->words[3] ^ UINT64_C(0xa54ff53a5f1d36f1));
}

static inline uint64_t name_tag(uint64_t hash)
{
    return hash >> 57 | 0x80;
}

PLUGREG_INLINE bool name_equal(const struct name *a, const struct name *b)
{
    if (b->length > NAME_INLINE_MAX)
        return a->length == b->length && !memcmp(a->text, b->text, b->length);
    return a->length == b->length && a->words[0] == b->words[0] && a->words[1] == b->words[1] &&
           a->words[2] == b->words[2] && a->words[3] == b->words[3];
}

/* In a read section, or with the lock. Each acquire pairs with a release in name_table.c. */
PLUGREG_INLINE struct name *name_table_find(const struct name_table *table, const char *text,
                                            size_t length)
{
    struct name wanted = name_make(text, length);
    uint64_t hash = name_hash(&wanted), pattern = name_tag(hash) * NAME_TAG_ONES;
    const struct name_buckets *buckets = __atomic_load_n(&table->buckets, __ATOMIC_ACQUIRE);
    if (!PLUGREG_LIKELY_(buckets))
        return NULL;
    for (uint64_t index = hash;; index++) {
        const struct name_bucket *bucket = &buckets->at[index & buckets->mask];
        uint64_t tags = __atomic_load_n(&bucket->tags, __ATOMIC_ACQUIRE);
        /* Marks the bytes that equal the tag, and rarely another used one, which fails below. */
        uint64_t differences = tags ^ pattern;
        uint64_t matches = (differences - NAME_TAG_ONES) & ~differences & NAME_TAG_USED;
        for (; matches; matches &= matches - 1) {
            unsigned place = (unsigned)__builtin_ctzll(matches) / 8;
            struct name *name = __atomic_load_n(&bucket->names[place], __ATOMIC_ACQUIRE);
            if (PLUGREG_LIKELY_(name_equal(name, &wanted)))
                return name;
        }
        if (PLUGREG_LIKELY_(!(tags & NAME_OVERFLOWED)))
            return NULL;
    }
}

struct name *name_table_look_up_any(const struct name_table *table, const char *text,
                                    size_t length);

/*
 * Searches in a section of its own, so it is for names that outlive their place in the table. The
 * usual case makes no call, which lets the compiler keep the name in registers.
 */
PLUGREG_INLINE struct name *name_table_look_up(const struct name_table *table, const char *text,
                                               size_t length)
{
    unsigned long *counter = plugreg_read_counter_();
    if (!PLUGREG_LIKELY_(length <= NAME_INLINE_MAX) || !PLUGREG_LIKELY_(counter))
        return name_table_look_up_any(table, text, length);
    unsigned long before = plugreg_read_enter_(counter);
    struct name *found = name_table_find(table, text, length);
    plugreg_read_leave_(counter, before);
    return found;
}

/* The writer's side. A table that readers can see needs the writer lock. */

/* Takes over a malloc block that a table has stopped using, and frees it after a grace period. */
typedef void name_table_retire(struct retired_memory *block, size_t size);

/* Makes sure that the next `more` additions succeed. False if memory ran out. */
bool name_table_reserve(struct name_table *table, size_t more, name_table_retire *retire);

/* Room was reserved, and the name is not there yet. */
void name_table_add(struct name_table *table, struct name *name);

/* `name` is in the table. Readers may see it for one more grace period. */
void name_table_remove(struct name_table *table, const struct name *name);

/* Puts `name` in the place of the equal name `old`; a reader finds one or the other. */
void name_table_replace(struct name_table *table, const struct name *old, struct name *name);

/* Empties the table and retires its memory. */
void name_table_clear(struct name_table *table, name_table_retire *retire);

#endif
