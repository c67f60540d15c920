/*
 * An image is one mapping of a library. The process has one record for each that we opened, which
 * is the public struct plugreg_library.
 *
 *   it is       state       uses   and
 *   open        HELD        some   at its last close it is kept if `stays`, and otherwise dlclosed
 *   kept        HELD        none   it stays mapped for good, and a later open may reuse it
 *   lingering   LINGERING   none   its record goes once the loader has unmapped it (lingering.c)
 */
#ifndef REGISTRY_LOADING_IMAGE_H
#define REGISTRY_LOADING_IMAGE_H

#include "registry/loading/copy.h"
#include "registry/loading/leftovers.h"
#include "registry/loading/library.h"
#include "registry/loading/loader.h"

#include <urcu/list.h>

enum image_state {
    IMAGE_HELD,     /* we hold its handle: it is in use, or we keep it */
    IMAGE_LINGERING /* we closed it and the loader kept it, perhaps not for good */
};

/* What images take of the process, for the limits in kept_limits.c. */
struct footprint {
    size_t images, bytes, mappings, descriptors;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is grouped by who may write. */
struct plugreg_library {
    /* Under the writer lock. */
    struct cds_list_head link;
    struct cds_list_head in_own;
    enum image_state state;
    size_t uses;
    struct copy_owner owner; /* who has it, or had it last */
    uint64_t last_seen;      /* the last sweep that began before it lingered */
    const char *stays;       /* NULL, or `reason`; also read without the lock */
    char reason[sizeof((struct leftovers *)0)->reason];
    bool is_resident; /* it stays because that was asked for */
    bool is_global;
    size_t static_tls;
    struct stat file; /* all zero unless we know that it runs this file */
    bool settled;     /* as in struct file */

    /* Fixed while it has uses. */
    char *path;
    char *source;  /* the path that it was opened by, with its links */
    bool was_sent; /* as `sent_from` in struct file: those paths are not looked up */

    /* Fixed once it is listed. */
    void *handle;
    struct dl_phdr_info object; /* without its name; valid only while we hold it */
    uint64_t identity;          /* a hash of its name and address, which outlasts `object` */
    const void *address;
    ElfW(Addr) strings; /* its DT_STRTAB, as the loader has left it */
    bool is_program;
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    struct footprint cost;
    bool is_extra; /* a further image of a file: a private copy, or a replaced file's new code */

    /* For a private copy. */
    struct copy *copy; /* otherwise NULL */
    int mode;          /* dlopen's */
    bool protects;
    uint64_t serial;
    uint64_t content; /* the hash before the edit, unless it is large and has a build id */
};

/*
 * Under the writer lock. `images` has every listed record. `own_images` has those that we loaded
 * ourselves, from before their dlopen until they are gone.
 */
extern struct cds_list_head images, own_images;

/* A record with one use, for the file at `path`; `file` may be NULL. NULL if memory ran out. */
struct plugreg_library *image_create(const char *path, const struct file *file);
/* For a record that is not listed, or NULL. Neither closes the handle. */
void image_destroy(struct plugreg_library *image);
void image_drop_copy(struct plugreg_library *image);

/* Notes where the loader put it. */
void image_attach(struct plugreg_library *image, const struct loaded_object *object);

/* What a record knows of the file that its image came from; all zero if there is no record. */
struct image_origin {
    struct stat file;
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    ElfW(Addr) strings;
    bool is_left_over; /* we loaded and closed it, and keep it only because unmapping is not safe */
};
struct image_origin image_origin_of(uint64_t identity);

/* Whether we have loaded this path in place, or are doing so, as another image than `besides`. */
bool image_is_of_ours(const char *source, const struct plugreg_library *besides);

/* One more use. Whoever makes the first use of a lingering image has opened it again. */
void image_use_locked(struct plugreg_library *image);
/* Takes one more use of the image with this identity, if it has any. */
struct plugreg_library *image_use_if_open(uint64_t identity);

/* Lists a record whose image outlasted its dlclose. */
void image_linger_locked(struct plugreg_library *image);
/* Makes it stay mapped, unless `reason` is "". */
void image_keep(struct plugreg_library *image, const char *reason);
void image_note_leftovers(struct plugreg_library *image, const struct leftovers *leftovers);

/* Lists an attached record; or, if its image has one already, drops it and returns that one. */
struct plugreg_library *image_publish(struct plugreg_library *image);

#endif
