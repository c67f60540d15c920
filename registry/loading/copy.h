/* A private copy: a read-only file in the user's folder of copies, or else a sealed memfd. */
#ifndef REGISTRY_LOADING_COPY_H
#define REGISTRY_LOADING_COPY_H

#include "registry/loading/edited.h"

#include <urcu/list.h>

struct copy {
    /* All of it. The mapping keeps the file's lock, so a named copy needs no descriptor. */
    unsigned char *bytes;
    size_t size;
    int descriptor; /* of a memfd, which debuggers open through /proc; else -1 */
    char *name;     /* a path to it that the loader has never seen */

    bool needs_descriptor; /* here a mapping does not keep the lock, as on overlayfs */

    /*
     * Under the writer lock. The descriptor that has the lock, if one is needed and the copy is
     * open; else -1.
     */
    int lock;
    /*
     * Under the writer lock. The loader takes two paths to one inode for one library, so each image
     * in this process needs an entry of its own: the same key, and another number.
     */
    uint64_t key;
    unsigned number;
    struct cds_list_head claim;
};

struct copy_request {
    const struct edited *content;
    const char *real_path;
    uint64_t fingerprint; /* the same for equal files, and seldom for others */
    unsigned tries;       /* starts at 0; a further call with this request takes another entry */
    unsigned next_number;
};

/* Shares an entry with the same content, or makes one. */
enum plugreg_status copy_make(struct copy_request *request, struct copy **result, char **why);
void copy_free(struct copy *copy);

/*
 * For a copy that stays mapped: the first closes `lock` at its last close, and the second opens it
 * again. Thousands of kept copies could not each keep a descriptor.
 */
void copy_rest_locked(struct copy *copy);
void copy_wake(struct copy *copy);

/* As edited_write, and it also makes sure that the file did not change meanwhile. */
int copy_write(const struct edited *content, int descriptor);

/* As edited_compare. */
int copy_compare(const struct copy *copy, const struct edited *content);

#endif
