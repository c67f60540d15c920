/*
 * Leftovers are what a library may leave in the process that needs it after its last close, such as
 * a thread or a registered callback. A library that may have any stays mapped.
 */
#ifndef REGISTRY_LOADING_LEFTOVERS_H
#define REGISTRY_LOADING_LEFTOVERS_H

#include "registry/loading/elf.h"

struct leftovers {
    char reason[256];   /* why it must stay mapped; "" if it need not */
    bool can_be_waived; /* by PLUGREG_LIBRARY_CLEANS_UP */
    bool is_wanted;     /* it stays because that was asked for */
    size_t static_tls;  /* the bytes of it that the library takes */
};

/* For a library that is opened with these flags. Call it without the lock. */
struct leftovers leftovers_find(struct elf *elf, unsigned flags);

/*
 * A symbol that it defines and uses, but would get from the global scope instead, at an address for
 * which `counts` is true; or NULL.
 */
const char *leftovers_overridden_symbol(struct elf *elf,
                                        bool (*counts)(const void *address, const void *user),
                                        const void *user);

/* The name of a GNU unique symbol that it defines, or NULL. */
const char *leftovers_unique_symbol(struct elf *elf);

#endif
