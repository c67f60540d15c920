/* Looks through the kept and lingering copies for one that can serve again. */
#include "registry/loading/kept_copies.h"

#include "registry/process/writer_lock.h"

#include <string.h>

struct lookup {
    struct plugreg_library *wanted;
    const struct edited *content;
    bool in_use;
};

static bool is_same_path(const struct plugreg_library *a, const struct plugreg_library *b)
{
    return a->was_sent == b->was_sent && !strcmp(a->source, b->source) && !strcmp(a->path, b->path);
}

static bool may_stand_in_locked(const struct plugreg_library *image, const struct lookup *lookup)
{
    const struct plugreg_library *wanted = lookup->wanted;
    if (!image->copy || (!image->stays && image->state != IMAGE_LINGERING) ||
        (image->uses > 0) != lookup->in_use || image->mode != wanted->mode ||
        image->protects != wanted->protects || image->file.st_size != wanted->file.st_size)
        return false;
    if (image->uses && (image->owner.slot != wanted->owner.slot || !is_same_path(image, wanted)))
        return false;
    if (!lookup->content)
        return image->settled && file_untouched(&image->file, &wanted->file) &&
               is_same_path(image, wanted);
    return image->content == wanted->content && !strcmp(image->build_id, wanted->build_id);
}

/*
 * Takes a use of the first image after *serial that may stand in. A lingering one may be unmapped
 * at any time, so it is opened first.
 */
static struct plugreg_library *take_next(const struct lookup *lookup, uint64_t *serial)
{
    char name[PATH_MAX];
    void *handle = NULL;
    uint64_t opened = 0;
    for (;;) {
        struct plugreg_library *image, *next = NULL;
        writer_lock();
        cds_list_for_each_entry (image, &images, link)
            if (image->serial > *serial && (!next || image->serial < next->serial) &&
                may_stand_in_locked(image, lookup))
                next = image;
        bool lingers = next && next->state == IMAGE_LINGERING;
        bool is_taken = next && (!lingers || next->serial == opened);
        if (is_taken) {
            image_use_locked(next);
            next->owner = lookup->wanted->owner;
            *serial = next->serial;
        } else if (next) {
            opened = next->serial;
            stpcpy(name, next->copy->name);
        }
        writer_unlock();
        if (handle && !(is_taken && lingers))
            loader_close(handle);
        if (is_taken || !next)
            return next;
        if (!(handle = loader_open_loaded(NULL, name)))
            *serial = opened;
    }
}

static void swap(char **first, char **second)
{
    char *text = *first;
    *first = *second;
    *second = text;
}

/* It now stands for the wanted file. Its strings can change only while nobody else has it open. */
static bool take_over(struct plugreg_library *image, struct plugreg_library *wanted)
{
    writer_lock();
    bool is_possible = image->uses == 1 || is_same_path(image, wanted);
    if (image->uses == 1) {
        swap(&image->path, &wanted->path);
        swap(&image->source, &wanted->source);
        image->was_sent = wanted->was_sent;
    }
    if (is_possible) {
        image->file = wanted->file;
        image->settled = wanted->settled;
    }
    writer_unlock();
    return is_possible;
}

static struct plugreg_library *reuse(const struct lookup *lookup)
{
    uint64_t serial = 0;
    for (struct plugreg_library *image; (image = take_next(lookup, &serial));) {
        if (!lookup->content ||
            (!copy_compare(image->copy, lookup->content) && take_over(image, lookup->wanted)))
            return image;
        plugreg_library_close(image);
    }
    return NULL;
}

/*
 * The copy that this owner is using comes first. Otherwise it would take a further one at each
 * load, and leave none for the others.
 */
struct plugreg_library *kept_copies_reuse(struct plugreg_library *wanted,
                                          const struct edited *content)
{
    struct plugreg_library *own = reuse(&(struct lookup){wanted, content, true});
    return own ? own : reuse(&(struct lookup){wanted, content, false});
}

/*
 * The gate is named by the slot and the file's size, which equal contents share. The top bit keeps
 * that number apart from every real address.
 */
const void *kept_copies_gate(const struct plugreg_library *wanted)
{
    return (const void *)(UINT64_C(1) << 63 | wanted->owner.slot << 32 |
                          (uint32_t)wanted->file.st_size);
}
