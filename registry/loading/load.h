/* From a checked file, or a library that is loaded already, to a listed record. */
#ifndef REGISTRY_LOADING_LOAD_H
#define REGISTRY_LOADING_LOAD_H

#include "registry/loading/image.h"

enum plugreg_status load_in_place(struct file *file, unsigned flags,
                                  struct plugreg_library **library, char **why);
enum plugreg_status load_copy(struct file *file, unsigned flags, struct copy_owner owner,
                              struct plugreg_library **library, char **why);

/* `loaded` is a handle on it, which this closes. */
enum plugreg_status load_again(void *loaded, unsigned flags, struct plugreg_library **library,
                               char **why);

#endif
