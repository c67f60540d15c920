/*
 * Scopes and views, which the _in getters of their own set read. Making a set's first scope or
 * view is the first read of all its live parameters.
 */
#ifndef PLUGREG_PARAMS_SCOPE_H
#define PLUGREG_PARAMS_SCOPE_H

#include <plugreg/params_change.h>

PLUGREG_BEGIN_DECLS

/*
 * The set's values with some overridden, fixed ones too: for a communicator. The others follow the
 * set as it changes. Any thread may call this; it blocks as a change does.
 */
PLUGREG_API enum plugreg_status plugreg_scope_create(struct plugreg_params *set,
                                                     const struct plugreg_assignment *overrides,
                                                     size_t count, struct plugreg_scope **scope,
                                                     char **why);

/* No read of the scope may be under way or follow; its views stay valid. NULL is ignored. */
PLUGREG_API void plugreg_scope_destroy(struct plugreg_scope *scope);

/*
 * The values at one moment, valid until the section ends. Only a set's first view locks and
 * allocates, and gives NULL if that fails.
 */
PLUGREG_API const struct plugreg_scope *plugreg_params_view(struct plugreg_params *set,
                                                            struct plugreg_guard guard);

/* The same for a scope. It never locks or fails. */
PLUGREG_API const struct plugreg_scope *plugreg_scope_view(const struct plugreg_scope *scope,
                                                           struct plugreg_guard guard);

PLUGREG_END_DECLS

#endif
