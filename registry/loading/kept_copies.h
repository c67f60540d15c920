/* The private copies that stay mapped: their reuse, and the limit on their number. */
#ifndef REGISTRY_LOADING_KEPT_COPIES_H
#define REGISTRY_LOADING_KEPT_COPIES_H

#include "registry/loading/image.h"

/*
 * One more use of a kept copy that can stand in for `wanted`, which is not listed; or NULL. It must
 * be the same owner's, or have no use left. Until `wanted` has its copy, it must be of the same
 * untouched file; after, of the same content.
 */
struct plugreg_library *kept_copies_reuse(const struct plugreg_library *wanted);

/*
 * The gate for the last look for a kept copy and the load that follows, so that an owner's threads
 * that come with the same content keep it once.
 */
const void *kept_copies_gate(const struct plugreg_library *wanted);

/* Bracket the load of a new copy, up to its listing. Only a success needs the second call. */
enum plugreg_status kept_copies_reserve(const struct plugreg_library *wanted, char **why);
void kept_copies_end_reservation(bool stays);

#endif
