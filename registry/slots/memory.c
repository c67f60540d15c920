/*
 * Slots lie close together, so that lookups among many touch few pages. They fill a block from its
 * start, and their short names, which a lookup does not read, from its end.
 */
#include "registry/slots/slot.h"

#include <stdlib.h>

struct slot_block {
    struct slot_block *older;
    char *start, *end; /* of what is free */
    size_t size;
    struct plugreg_slot slots[];
};
#define BLOCK_SIZE_MAX ((size_t)16 << 10)

static struct slot_block *block_with_room_locked(struct plugreg *registry, size_t room)
{
    struct slot_block *older = registry->slot_blocks;
    if (older && (size_t)(older->end - older->start) >= room)
        return older;
    size_t size = older ? older->size : 0;
    size = (size < BLOCK_SIZE_MAX / 2 ? 2 * size : BLOCK_SIZE_MAX) + sizeof *older + room;
    void *memory;
    if (posix_memalign(&memory, _Alignof(struct slot_block), size))
        return NULL;
    struct slot_block *block = memory;
    *block = (struct slot_block){older, (char *)block->slots, (char *)block + size, size};
    return registry->slot_blocks = block;
}

/* A longer name follows its slot, where name_table_find_medium expects it. */
struct plugreg_slot *slot_allocate_locked(struct plugreg *registry, const char *name, size_t length)
{
    const size_t line = _Alignof(struct plugreg_slot);
    size_t at_end = length <= NAME_SHORT_MAX ? length + 1 : 0;
    size_t at_start = sizeof(struct plugreg_slot) + (at_end ? 0 : (length + line) / line * line);
    struct slot_block *block = block_with_room_locked(registry, at_start + at_end);
    if (!block)
        return NULL;
    struct plugreg_slot *slot = (void *)block->start;
    block->start += at_start;
    block->end -= at_end;
    char *text = memcpy(at_end ? block->end : (char *)(slot + 1), name, length + 1);
    *slot = (struct plugreg_slot){.name = name_make(text, length), .owner.registry = registry};
    return slot;
}

void slots_free_all(struct plugreg *registry)
{
    slots_free_following(registry);
    for (struct slot_block *block = registry->slot_blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
}
