/* The process's one record for each mapped image that we opened. */
#ifndef REGISTRY_LOADING_IMAGE_H
#define REGISTRY_LOADING_IMAGE_H

#include "registry/loading/copy.h"
#include "registry/loading/library.h"
#include "registry/loading/loader.h"

#include <urcu/list.h>

enum image_state {
    IMAGE_HELD,     /* we hold its handle: it is in use, or we keep it */
    IMAGE_LINGERING /* we closed it and the loader kept it, perhaps not for good */
};

struct plugreg_library {
    /* Under the writer lock. */
    struct cds_list_head link;
    enum image_state state;
    size_t uses;
    struct copy_owner owner; /* of a private copy, while it has uses */
    uint64_t last_seen;      /* sweeps up to this one began before it lingered */
    const char *stays;       /* a literal; also read without the lock */

    /* Fixed once it is listed. */
    void *handle;
    struct dl_phdr_info object; /* without its name; valid only while we hold it */
    uint64_t identity;          /* of its name and address; this outlasts it */
    const void *address;
    bool is_program;
    char *path;
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    struct stat file; /* all zero unless we loaded it from a file */

    /* For a private copy. */
    int copy; /* otherwise -1 */
    int mode; /* dlopen's */
    uint64_t serial;
    uint64_t content;          /* the hash before the edit, if there is no build id */
    char name[COPY_NAME_SIZE]; /* what dlopen was given */
    bool settled;              /* as in struct file */
    char source[];             /* the path that it was opened by, with its links */
};

extern struct cds_list_head images; /* under the writer lock */

/* A record with one use, for the file at `path`; `file` may be NULL. NULL if memory ran out. */
struct plugreg_library *image_create(const char *path, const struct file *file);
/* For a record that is not listed. It does not close the handle. */
void image_destroy(struct plugreg_library *image);

/* Notes where the loader put it, and describes that in *object. */
void image_attach(struct plugreg_library *image, void *handle, struct loaded_object *object);

/* One more use. Whoever makes the first use of a lingering image has opened it again. */
void image_use_locked(struct plugreg_library *image);
/* Takes one more use of the image with this identity, if it has any. */
struct plugreg_library *image_use_if_open(uint64_t identity);

/* Lists a record whose image outlasted its dlclose. */
void image_linger_locked(struct plugreg_library *image);
/* Makes it stay mapped, unless `reason` is NULL. */
void image_keep(struct plugreg_library *image, const char *reason);

/* Lists an attached record; or, if its image has one already, drops it and returns that one. */
struct plugreg_library *image_publish(struct plugreg_library *image);

#endif
