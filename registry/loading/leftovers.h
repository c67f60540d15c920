/* Tells from a library's imports whether the process may still need it after its last close. */
#ifndef REGISTRY_LOADING_LEFTOVERS_H
#define REGISTRY_LOADING_LEFTOVERS_H

#include "registry/loading/elf.h"

/* Why a library opened with these flags must stay mapped, as a literal; or NULL. */
const char *leftovers_reason(struct elf *elf, unsigned flags);

#endif
