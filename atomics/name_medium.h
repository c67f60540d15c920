/*
 * The search for a name of 33 to 128 bytes. It is read as four blocks that overlap, which is
 * quicker than a loop, whose end the processor cannot foresee.
 */
#ifndef ATOMICS_NAME_MEDIUM_H
#define ATOMICS_NAME_MEDIUM_H

#include "atomics/name_table.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define NAME_BLOCK ((size_t)32)
#define NAME_MEDIUM_MAX (4 * NAME_BLOCK)
#define NAME_PAIRS 8

/* Two words in one vector register: half of a block. */
typedef uint64_t name_pair __attribute__((vector_size(NAME_BLOCK / 2)));

PLUGREG_INLINE void name_read_pairs(name_pair pairs[NAME_PAIRS], const char *text, size_t length)
{
    size_t last = length - NAME_BLOCK, step = last < NAME_BLOCK ? last : NAME_BLOCK;
    const size_t blocks[] = {0, step, last - step, last};
#pragma GCC unroll 8
    for (size_t i = 0; i < NAME_PAIRS; i++)
        memcpy(&pairs[i], text + blocks[i / 2] + i % 2 * sizeof *pairs, sizeof *pairs);
}

static inline name_pair name_multiply_halves(name_pair words)
{
#ifdef __SSE2__
    return (name_pair)_mm_mul_epu32((__m128i)words, _mm_shuffle_epi32((__m128i)words, 0x31));
#else
    return (words & UINT32_MAX) * (words >> 32);
#endif
}

PLUGREG_INLINE uint64_t name_hash_medium(const name_pair pairs[NAME_PAIRS], size_t length)
{
    /* The fractional bits of the square roots of the first primes. */
    static const name_pair seeds[NAME_PAIRS] = {
        {0x6a09e667f3bcc908, 0xbb67ae8584caa73b}, {0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1},
        {0x510e527fade682d1, 0x9b05688c2b3e6c1f}, {0x1f83d9abfb41bd6b, 0x5be0cd19137e2179},
        {0xcbbb9d5dc1059ed8, 0x629a292a367cd507}, {0x9159015a3070dd17, 0x152fecd8f70e5939},
        {0x67332667ffc00b31, 0x8eb44a8768581511}, {0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4},
    };
    name_pair sum = {0, 0};
#pragma GCC unroll 8
    for (size_t i = 0; i < NAME_PAIRS; i++)
        sum += name_multiply_halves(pairs[i] ^ seeds[i]);
    return name_fold(sum[0] + length, sum[1]);
}

PLUGREG_INLINE bool name_has_pairs(const struct name *name, const name_pair pairs[NAME_PAIRS],
                                   size_t length)
{
    if (!PLUGREG_LIKELY_(name->length == length))
        return false;
    name_pair own[NAME_PAIRS], differences = {0, 0};
    name_read_pairs(own, name->text, length);
#pragma GCC unroll 8
    for (size_t i = 0; i < NAME_PAIRS; i++)
        differences |= own[i] ^ pairs[i];
    return PLUGREG_LIKELY_(!(differences[0] | differences[1]));
}

PLUGREG_INLINE struct name *name_table_find_medium(const struct name_table *table, const char *text,
                                                   size_t length)
{
    const struct name_cells *cells = name_cells_of(table);
    if (!PLUGREG_LIKELY_(cells))
        return NULL;
    name_pair pairs[NAME_PAIRS];
    name_read_pairs(pairs, text, length);
    for (uint64_t index = name_hash_medium(pairs, length);; index++) {
        struct name *name = name_at(cells, index);
        /* A slot with a name this long has the text behind it, so fetch that meanwhile. */
        __builtin_prefetch((const void *)((uintptr_t)name + 128));
        __builtin_prefetch((const void *)((uintptr_t)name + 192));
        if (!PLUGREG_LIKELY_(name) || name_has_pairs(name, pairs, length))
            return name;
    }
}

#endif
