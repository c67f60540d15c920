/*
 * A table of names that readers search inside a read section while one writer changes it. It is an
 * array of pointers that is kept mostly empty, so a search nearly always ends at its first cell. A
 * lookup's time is its chain of dependent steps, which tags or buckets would only lengthen.
 */
#ifndef ATOMICS_NAME_TABLE_H
#define ATOMICS_NAME_TABLE_H

#include "atomics/retired_memory.h"

#include <plugreg/read.h>

#include <string.h>

#define NAME_SHORT_MAX 32

/* Embedded in what is named. The words hold all of a short name, and are zero for a longer one. */
struct name {
    uint64_t words[4];
    uint32_t length;
    bool is_hidden; /* for a table that never removes a name; its readers test this */
    const char *text;
};

struct name_cells {
    struct retired_memory retired;
    size_t mask;
    struct name *at[]; /* NULL ends a search */
};

/* All zero is an empty table. */
struct name_table {
    struct name_cells *cells;
    size_t count;
    size_t added; /* since the cells were made: a removal leaves its cell marked */
};

/* Reads a short name with no loop, and never past its end. The words may overlap. */
PLUGREG_INLINE void name_read_words(uint64_t words[4], const char *text, size_t length)
{
    if (PLUGREG_LIKELY_(length >= 8)) {
        size_t step = length / 16 * 8;
        memcpy(&words[0], text, 8);
        memcpy(&words[1], text + step, 8);
        memcpy(&words[2], text + length - 8 - step, 8);
        memcpy(&words[3], text + length - 8, 8);
        return;
    }
    /* Three pairs cover 2 to 6 bytes. The single byte is the one that they miss of 1 or 7. */
    uint16_t first = 0, middle = 0, last = 0;
    if (PLUGREG_LIKELY_(length >= 2)) {
        memcpy(&first, text, 2);
        memcpy(&middle, text + length / 2 - 1, 2);
        memcpy(&last, text + length - 2, 2);
    }
    words[0] = first;
    words[1] = middle;
    words[2] = last;
    words[3] = PLUGREG_LIKELY_(length) ? (unsigned char)text[length * 5 / 8] : 0;
}

/* `text` is not copied, and is shorter than 4 GiB. */
static inline struct name name_make(const char *text, size_t length)
{
    struct name name = {.length = (uint32_t)length, .text = text};
    if (length <= NAME_SHORT_MAX)
        name_read_words(name.words, text, length);
    return name;
}

/* XXH3, for any text. */
uint64_t name_hash_long(const char *text, size_t length);

static inline uint64_t name_fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t name_rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

/* The constants are the fractional bits of the square roots of 2 and 3. */
static inline uint64_t name_hash_short(const uint64_t words[4], size_t length)
{
    return name_fold((words[0] ^ (UINT64_C(0x6a09e667f3bcc908) + length)) +
                         name_rotate(words[2], 20),
                     (words[3] ^ UINT64_C(0xbb67ae8584caa73b)) + name_rotate(words[1], 44));
}

/* These two acquires pair with the releases in name_table.c. */
static inline const struct name_cells *name_cells_of(const struct name_table *table)
{
    return __atomic_load_n(&table->cells, __ATOMIC_ACQUIRE);
}

static inline struct name *name_at(const struct name_cells *cells, uint64_t index)
{
    return __atomic_load_n(&cells->at[index & cells->mask], __ATOMIC_ACQUIRE);
}

PLUGREG_INLINE bool name_has_words(const struct name *name, const uint64_t words[4], size_t length)
{
    return PLUGREG_LIKELY_(name->length == length) && PLUGREG_LIKELY_(name->words[0] == words[0]) &&
           PLUGREG_LIKELY_(name->words[1] == words[1]) &&
           PLUGREG_LIKELY_(name->words[2] == words[2]) &&
           PLUGREG_LIKELY_(name->words[3] == words[3]);
}

/* In a read section, or with the lock. */
struct name *name_table_find(const struct name_table *table, const char *text, size_t length);

/* The same, inline, for up to NAME_SHORT_MAX bytes. */
PLUGREG_INLINE struct name *name_table_find_short(const struct name_table *table, const char *text,
                                                  size_t length)
{
    const struct name_cells *cells = name_cells_of(table);
    if (!PLUGREG_LIKELY_(cells))
        return NULL;
    uint64_t words[4];
    name_read_words(words, text, length);
    for (uint64_t index = name_hash_short(words, length);; index++) {
        struct name *name = name_at(cells, index);
        if (!PLUGREG_LIKELY_(name) || name_has_words(name, words, length))
            return name;
    }
}

/* The writer's side. A table that readers can see needs the writer lock. */

static inline size_t name_cells_size(size_t count)
{
    return sizeof(struct name_cells) + count * sizeof(struct name *);
}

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
