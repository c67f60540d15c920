/* What the rest of the registry may ask of libraries, beyond the public calls. */
#ifndef REGISTRY_LOADING_LIBRARY_H
#define REGISTRY_LOADING_LIBRARY_H

#include <plugreg/library.h>

/* Visits what is closed but still mapped, and the dependencies that we keep. `stays` is set. */
void library_visit_kept_locked(void (*visit)(const struct plugreg_library_info *info, void *user),
                               void *user);

/* Drops what the loader once kept and has unmapped since. Call it, without the lock, first. */
void library_forget_unmapped(void);

/* Some address inside the image. Neither of these calls the loader or takes a lock. */
const void *library_address(const struct plugreg_library *library);
bool library_contains(const struct plugreg_library *library, const void *address);

#endif
