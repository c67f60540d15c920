/* The changes that make a copy of a library run its own code, as the file would have. */
#ifndef REGISTRY_LOADING_ELF_EDIT_H
#define REGISTRY_LOADING_ELF_EDIT_H

#include "registry/loading/elf.h"

/* Takes each change. One may lie past the end. False, with errno set, if it cannot. */
struct elf_output {
    bool (*write)(void *user, size_t offset, const void *bytes, size_t size);
    void *user;
};

/* The most that a copy may grow by when $ORIGIN is spelt out. */
#define ELF_GROWTH_MAX (1024 * 1024)

/*
 * `elf` passed elf_check, and is what the output holds. `path` is absolute. With `protects`, no
 * other library can stand in for a symbol that this one defines.
 */
enum plugreg_status elf_edit(struct elf *elf, const char *path, bool protects,
                             struct elf_output output, char **why);

#endif
