/*
 * What it takes to run a library's code again after it has been closed and its file is gone. It
 * keeps the private copy's file open, and leaves the image to be unmapped as usual.
 */
#ifndef REGISTRY_LOADING_SAVED_COPY_H
#define REGISTRY_LOADING_SAVED_COPY_H

#include "registry/loading/library.h"

struct saved_copy;

/*
 * NULL if the library is no private copy, or its copy cannot be kept. The lock may be held: this
 * opens a file that is always local, and reads nothing.
 */
struct saved_copy *saved_copy_make(const struct plugreg_library *library);
/* Another for the same copy; NULL if `saved` is, or if that fails. */
struct saved_copy *saved_copy_duplicate(const struct saved_copy *saved);
void saved_copy_free(struct saved_copy *saved);

/* Whether this is the very image that was saved. */
bool saved_copy_is_of(const struct saved_copy *saved, const struct plugreg_library *library);

/* Runs it as a private copy, under the path that it had. */
enum plugreg_status saved_copy_open(const struct saved_copy *saved, struct copy_owner owner,
                                    unsigned flags, struct plugreg_library **library, char **why);

#endif
