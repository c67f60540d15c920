/* The private copies that stay mapped: their reuse, and the limit on their number. */
#ifndef REGISTRY_LOADING_KEPT_COPIES_H
#define REGISTRY_LOADING_KEPT_COPIES_H

#include "registry/loading/image.h"
#include "registry/process/first_use.h"

/*
 * One more use of a kept copy that can stand in for `wanted`, which is not listed; or NULL. Until
 * `wanted` has its copy, that takes the same untouched file; after, the same content.
 */
struct plugreg_library *kept_copies_reuse(const struct plugreg_library *wanted);

/*
 * Bracket the last look for a kept copy and the load that follows, so that threads that come with
 * the same content keep it once. False if no turn was taken; then there is none to end.
 */
bool kept_copies_begin_turn(const struct plugreg_library *wanted, struct first_use_turn *turn);
void kept_copies_end_turn(struct first_use_turn *turn);

/* Bracket the load of a new copy, up to its listing. Only a success needs the second call. */
enum plugreg_status kept_copies_reserve(const struct plugreg_library *wanted, char **why);
void kept_copies_end_reservation(bool stays);

#endif
