/* The record of a block that readers may still be in. It waits for a grace period to be freed. */
#ifndef ATOMICS_RETIRED_MEMORY_H
#define ATOMICS_RETIRED_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* Embedded in the block, so that retiring it cannot fail. */
struct retired_memory {
    struct retired_memory *next;
    void (*release)(struct retired_memory *memory);
    uint64_t ticket; /* of the grace period that it waits for */
    size_t size;
};

#endif
