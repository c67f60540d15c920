/* The inline half of the sharded reference count behind every pin. Nothing here is for callers. */
#ifndef PLUGREG_DETAIL_PINS_H
#define PLUGREG_DETAIL_PINS_H

#include <plugreg/read.h>

PLUGREG_BEGIN_DECLS

/*
 * One thread's counts for one object. Both only grow, because one signed counter, summed over
 * threads, can pass through a false zero.
 */
struct plugreg_shard_ {
    unsigned long pins, unpins;
};

/*
 * The pin count of one object. Each thread owns an array of shards, and the object has the same
 * place in all of them, so counting needs no atomic read-modify-write.
 */
struct plugreg_pins_ {
    /*
     * Two numbers in one load. The low half is the offset of each thread's pointer to its array, as
     * in plugreg_places_. The high half is this object's place in every such array, in bytes.
     */
    uint64_t where;
    struct plugreg_shard_ shared; /* for objects or threads that found no place */
};

PLUGREG_COLD_ PLUGREG_API void plugreg_pins_take_slow_(struct plugreg_pins_ *pins);
PLUGREG_COLD_ PLUGREG_API void plugreg_pins_drop_slow_(struct plugreg_pins_ *pins);

/* NULL if this thread must take the slow path. */
PLUGREG_INLINE char *plugreg_shards_(uint64_t where)
{
    return PLUGREG_CAST_(char *, plugreg_thread_word_(PLUGREG_CONVERT_(int32_t, where)));
}

PLUGREG_INLINE struct plugreg_shard_ *plugreg_shard_in_(char *shards, uint64_t where)
{
    void *shard = shards + (where >> 32);
    return PLUGREG_CAST_(struct plugreg_shard_ *, shard);
}

/*
 * The store needs no ordering of its own. Either the caller is in a read section, and the grace
 * period shows the store to the reclaimer; or it has a pin already, and the release in that pin's
 * unpin does.
 */
PLUGREG_INLINE void plugreg_shard_pin_(struct plugreg_shard_ *shard)
{
    PLUGREG_OWN_ADD_(&shard->pins, 1UL, __ATOMIC_RELAXED);
}

/* The release pairs with the acquire in pins_count. The object may be gone right after it. */
PLUGREG_INLINE void plugreg_shard_unpin_(struct plugreg_shard_ *shard)
{
    PLUGREG_OWN_ADD_(&shard->unpins, 1UL, __ATOMIC_RELEASE);
}

PLUGREG_INLINE void plugreg_pins_take_(struct plugreg_pins_ *pins)
{
    uint64_t where = pins->where;
    char *shards = plugreg_shards_(where);
    if (PLUGREG_LIKELY_(shards))
        plugreg_shard_pin_(plugreg_shard_in_(shards, where));
    else
        plugreg_pins_take_slow_(pins);
}

PLUGREG_INLINE void plugreg_pins_drop_(struct plugreg_pins_ *pins)
{
    uint64_t where = pins->where;
    char *shards = plugreg_shards_(where);
    if (PLUGREG_LIKELY_(shards))
        plugreg_shard_unpin_(plugreg_shard_in_(shards, where));
    else
        plugreg_pins_drop_slow_(pins);
}

PLUGREG_END_DECLS

#endif
