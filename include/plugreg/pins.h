/* The inline half of the sharded reference count behind every pin. Nothing here is for callers. */
#ifndef PLUGREG_PINS_H
#define PLUGREG_PINS_H

#include <plugreg/read.h>

PLUGREG_BEGIN_DECLS

/* Both only grow: one signed counter, summed over threads, can pass through a false zero. */
struct plugreg_shard_ {
    unsigned long pins, unpins;
};

/* Each thread owns an array of shards, so counting needs no atomic read-modify-write. */
struct plugreg_pins_ {
    size_t index;                 /* this object's place in every thread's array */
    struct plugreg_shard_ shared; /* for objects or threads that found no place */
};

PLUGREG_API void plugreg_pins_take_slow_(struct plugreg_pins_ *pins);
PLUGREG_API void plugreg_pins_drop_slow_(struct plugreg_pins_ *pins);

/*
 * The caller is in a read section, whose grace period shows this store to the reclaimer, or holds
 * a pin already, whose release does.
 */
PLUGREG_INLINE void plugreg_pins_take_(struct plugreg_pins_ *pins)
{
    size_t index = pins->index;
    if (PLUGREG_LIKELY_(index < plugreg_this_thread_.shard_count)) {
        unsigned long *count = &plugreg_this_thread_.shards[index].pins;
        __atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
    } else {
        plugreg_pins_take_slow_(pins);
    }
}

/* The release pairs with the acquire in pins_count. The object may be gone right after it. */
PLUGREG_INLINE void plugreg_pins_drop_(struct plugreg_pins_ *pins)
{
    size_t index = pins->index;
    if (PLUGREG_LIKELY_(index < plugreg_this_thread_.shard_count)) {
        unsigned long *count = &plugreg_this_thread_.shards[index].unpins;
        __atomic_store_n(count, __atomic_load_n(count, __ATOMIC_RELAXED) + 1, __ATOMIC_RELEASE);
    } else {
        plugreg_pins_drop_slow_(pins);
    }
}

PLUGREG_END_DECLS

#endif
