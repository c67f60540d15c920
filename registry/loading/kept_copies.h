/* The reuse of private copies that stay mapped. */
#ifndef REGISTRY_LOADING_KEPT_COPIES_H
#define REGISTRY_LOADING_KEPT_COPIES_H

#include "registry/loading/image.h"

/*
 * One more use of a kept copy that can stand in for `wanted`, which is not listed; or NULL. It has
 * no use left, or is the same owner's and from the same path. It has this content; or, if `content`
 * is NULL, it is of the same untouched file.
 */
struct plugreg_library *kept_copies_reuse(struct plugreg_library *wanted,
                                          const struct edited *content);

/*
 * The gate for the last look for a kept copy and the load that follows, so that an owner's threads
 * that come with the same content keep it once.
 */
const void *kept_copies_gate(const struct plugreg_library *wanted);

#endif
