/* From a checked file, or a library that is loaded already, to a listed record. */
#ifndef REGISTRY_LOADING_LOAD_H
#define REGISTRY_LOADING_LOAD_H

#include "registry/loading/caller.h"
#include "registry/loading/image.h"

/* One open. */
struct load_request {
    unsigned flags;
    struct copy_owner owner;
    struct search_cache cache;
    struct plugreg_library **library;
};

/* load.c */

int load_mode(unsigned flags);

/*
 * Whether the file would get some of its own symbols from a global image of ours that is closed, or
 * is an older build of it.
 */
bool load_meets_older_global(struct file *file);

/* Whether it would get the GNU unique statics of an older version, loaded from elsewhere. */
bool load_meets_older_statics(struct file *file, struct copy_owner owner);

/* Lists the image that `handle` has just loaded, which runs what `image` was made for. */
struct plugreg_library *load_publish(struct plugreg_library *image, void *handle);

/* load_in_place.c */

enum plugreg_status load_path(struct load_request *request, struct file *file, char **why);

/*
 * Leaves the search for `name` to the loader. `file` is what our own search found, and is not open
 * if that found nothing; then PLUGREG_NOT_FOUND comes with no message.
 */
enum plugreg_status load_by_name(struct load_request *request, plugreg_call_fn_ *call,
                                 const char *name, struct file *file, char **why);

/* For a name that the loader has answered with a library that it had. Takes over the handle. */
enum plugreg_status load_again(struct load_request *request, void *handle, char **why);

/*
 * load_copy.c. With `protects`, no other library stands in for what the copy defines. That is also
 * done unasked where it is needed.
 */
enum plugreg_status load_copy(struct load_request *request, struct file *file, bool protects,
                              char **why);
/* The part of that which depends on the file's size and place. */
enum plugreg_status load_check_for_copy(const struct file *file, char **why);

#endif
