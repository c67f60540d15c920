/* The imports that are known to keep no pointer into the library that calls them. */
#ifndef REGISTRY_LOADING_HARMLESS_H
#define REGISTRY_LOADING_HARMLESS_H

#include "registry/loading/elf.h"

/* The name of an import that is not one of them, or NULL. */
const char *harmless_find_other(struct elf *elf);

#endif
