/* What the rest of the registry may ask of libraries, beyond the public calls. */
#ifndef REGISTRY_LOADING_LIBRARY_H
#define REGISTRY_LOADING_LIBRARY_H

#include <plugreg/library.h>

/* Who runs a private copy. While it is open, no other owner is given it. All zero is no slot. */
struct copy_owner {
    uint64_t registry, slot;
};

/* As plugreg_library_open_from. */
enum plugreg_status library_open_for(struct copy_owner owner, const void *caller, const char *name,
                                     unsigned flags, struct plugreg_library **library, char **why);

/* Packs the file that a private copy of `name` would be made from, for the caller at `address`. */
enum plugreg_status library_pack(const void *address, const char *name, int *parcel, char **why);

/* Runs a parcel whose label has been taken off, as a private copy. */
struct parcel_label;
enum plugreg_status library_open_parcel(struct copy_owner owner, int parcel,
                                        const struct parcel_label *label, unsigned flags,
                                        struct plugreg_library **library, char **why);

/* For a library that a host opened. False if it is a private copy that another registry runs. */
bool library_adopt_locked(struct plugreg_library *library, struct copy_owner owner);

/* Whether the file at `path` has what a private copy was made from; or, in place, is the same. */
enum plugreg_status library_is_copy_of(const struct plugreg_library *library, const char *path,
                                       bool *is_same, char **why);

/* Visits what is closed but still mapped, and the dependencies that we keep. `stays` is set. */
void library_visit_kept_locked(void (*visit)(const struct plugreg_library_info *info, void *user),
                               void *user);

/* Call this first, without the lock. */
void library_prepare_visit(void);

/* Drops what the loader once kept and has unmapped since. */
void library_forget_unmapped(void);

/* Some address inside the image. Neither of these calls the loader or takes a lock. */
const void *library_address(const struct plugreg_library *library);
bool library_contains(const struct plugreg_library *library, const void *address);

#endif
