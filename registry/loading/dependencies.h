/* The libraries that a library needs. */
#ifndef REGISTRY_LOADING_DEPENDENCIES_H
#define REGISTRY_LOADING_DEPENDENCIES_H

#include "registry/loading/image.h"

/* Keeps all that a loaded image needs mapped for good. False if the loader would not. */
bool dependencies_keep(const struct plugreg_library *image, const struct loaded_object *object);
/* Whether a name from DT_NEEDED is one of those, and so is loaded. */
bool dependency_is_kept(const char *name);
/* Those among them that were not in the process before. */
void dependencies_visit_kept_locked(void (*visit)(const struct plugreg_library_info *info,
                                                  void *user),
                                    void *user);

#endif
