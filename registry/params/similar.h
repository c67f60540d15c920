/* Tells how a name that someone wrote may be a slip for a real one. */
#ifndef REGISTRY_PARAMS_SIMILAR_H
#define REGISTRY_PARAMS_SIMILAR_H

#include "atomics/name_table.h"

#define NOT_SIMILAR 100U

/* The lower, the likelier; or NOT_SIMILAR. `known` begins with `prefix`. */
unsigned name_distance(const char *written, size_t length, const struct name *known,
                       const char *prefix);

/* What follows the prefix in a name that has it with a letter lost, doubled or swapped; or NULL. */
const char *after_damaged_prefix(const char *written, const char *prefix);

#endif
