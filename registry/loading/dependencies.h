/* The libraries that came into the process because a library of ours needs them. */
#ifndef REGISTRY_LOADING_DEPENDENCIES_H
#define REGISTRY_LOADING_DEPENDENCIES_H

#include "registry/loading/image.h"

#include <time.h>

/* It never changes, but for `real_path`, and is never freed. */
struct dependency {
    struct dependency *next;
    uint64_t identity;
    struct timespec loaded_at;
    const char *path, *reason, *build_id;
    char *real_path; /* under the writer lock; NULL until a listing wants it */
};

/* Records those that an attached image has brought in. Short of memory, it records fewer. */
void dependencies_note(const struct plugreg_library *image);
/* Keeps all that it needs mapped for good. False if the loader would not. */
bool dependencies_hold(const struct plugreg_library *image);

/* The one that was loaded for this name from DT_NEEDED, or NULL. */
const struct dependency *dependency_find(const char *name);

void dependencies_resolve_paths(void);
void dependencies_visit_locked(void (*visit)(const struct plugreg_library_info *info, void *user),
                               void *user);

#endif
