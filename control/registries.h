/* The registries that requests can reach: those whose destroy has not begun. */
#ifndef CONTROL_REGISTRIES_H
#define CONTROL_REGISTRIES_H

#include "registry/process/registry_state.h"

void registries_add_locked(struct plugreg *registry);
void registries_remove_locked(struct plugreg *registry);
bool registries_include_locked(const struct plugreg *registry);
bool registries_are_none_locked(void);
size_t registries_count_locked(void);

/*
 * Visits each, oldest first and without the lock, until a visit fails. A registry may be destroyed
 * during its visit. Its memory stays, and calls on it then fail as those of a watch do.
 */
enum plugreg_status registries_visit(enum plugreg_status (*visit)(struct plugreg *registry,
                                                                  void *user, char **why),
                                     void *user, char **why);

#endif
