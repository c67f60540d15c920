/*
 * Copies a struct, with the strings and lists that it points to, into one block that one free
 * releases. All is inline, so that the adapters use it too.
 */
#ifndef REGISTRY_BASE_PACK_H
#define REGISTRY_BASE_PACK_H

#include <stdlib.h>
#include <string.h>

/* The members are visited twice: without a block, to measure them, and then to copy them. */
struct packer {
    char *block;
    size_t used;
};

/* Returns the copy; or, while measuring, the original. */
static inline void *pack_bytes(struct packer *packer, const void *bytes, size_t size, size_t align)
{
    size_t offset = (packer->used + align - 1) / align * align;
    packer->used = offset + size;
    return packer->block ? memcpy(packer->block + offset, bytes, size) : (void *)bytes;
}

/* Points *text, unless it is NULL, at a copy. */
static inline void pack_text(struct packer *packer, const char *const *text)
{
    const char *copy = *text ? pack_bytes(packer, *text, strlen(*text) + 1, 1) : NULL;
    if (packer->block)
        *(const char **)text = copy;
}

/* `members` packs what the struct points to. NULL if memory ran out. */
static inline void *pack(void *record, size_t size, void (*members)(struct packer *, void *record))
{
    struct packer packer = {NULL, size};
    members(&packer, record);
    packer = (struct packer){malloc(packer.used), size};
    if (packer.block)
        members(&packer, memcpy(packer.block, record, size));
    return packer.block;
}

#endif
