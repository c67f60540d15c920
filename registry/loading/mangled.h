/* Tells that a symbol is missing only because one side was compiled as C++ without extern "C". */
#ifndef REGISTRY_LOADING_MANGLED_H
#define REGISTRY_LOADING_MANGLED_H

#include "registry/loading/elf.h"

/* If the library at `path` exports `name` in the other form, adds that to *why and returns true. */
bool mangled_explain(struct elf *elf, const char *path, const char *name, char **why);

#endif
