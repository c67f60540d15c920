/* The limits on what stays mapped. They stop well short of what the rest of the process needs. */
#ifndef REGISTRY_LOADING_KEPT_LIMITS_H
#define REGISTRY_LOADING_KEPT_LIMITS_H

#include "registry/loading/image.h"

/* Counts an image that is about to be loaded from `file` with these flags, or refuses it. */
enum plugreg_status kept_limits_charge(struct plugreg_library *image, struct file *file,
                                       unsigned flags, char **why);

#endif
