/* Arrays that grow. All is inline, so that the adapters use it too. */
#ifndef REGISTRY_BASE_ARRAY_H
#define REGISTRY_BASE_ARRAY_H

#include <stdlib.h>

/*
 * Makes room for one more item in an array that has only ever grown through this. NULL, with the
 * array intact, if memory ran out. The capacity is implied: the next power of two.
 */
static inline void *array_with_room(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? count * 2 : 1, item_size);
}

#endif
