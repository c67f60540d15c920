/*
 * The limits on the images that swaps leave mapped: private copies, and replaced files that were
 * loaded beside their older selves. They stop well short of what the rest of the process needs.
 */
#ifndef REGISTRY_LOADING_KEPT_LIMITS_H
#define REGISTRY_LOADING_KEPT_LIMITS_H

#include "registry/loading/image.h"

/* Counts an image that is about to be loaded from `file`, until it is destroyed; or refuses it. */
enum plugreg_status kept_limits_charge(struct plugreg_library *image, const struct file *file,
                                       const struct leftovers *leftovers, char **why);

#endif
