/* The memory of a loaded object. */
#ifndef REGISTRY_BASE_OBJECT_H
#define REGISTRY_BASE_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* The segment that holds all of those bytes, or NULL. */
const ElfW(Phdr) *object_segment(const struct dl_phdr_info *object, const void *address,
                                 size_t size);
bool object_contains(const struct dl_phdr_info *object, const void *address);

/* The first `step`-aligned place in the object's own data that `matches`, or NULL. */
struct data_search {
    size_t step, size; /* `matches` reads `size` bytes */
    bool with_bss;
    bool (*matches)(void *place, void *user);
};
void *object_find_in_data(const struct dl_phdr_info *object, const struct data_search *search,
                          void *user);

/* Changes an address that the loader has filled in, even if it has then made it read-only. */
bool object_change_import(const struct dl_phdr_info *object, void **import, void *address);

#endif
