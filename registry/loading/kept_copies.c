#include "registry/loading/kept_copies.h"

#include "registry/loading/copy.h"
#include "registry/loading/loader.h"
#include "registry/process/writer_lock.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static size_t reserved; /* under the writer lock */

static bool is_kept_copy_locked(const struct plugreg_library *image)
{
    return image->copy >= 0 && (image->stays || image->state == IMAGE_LINGERING);
}

static bool is_same_folder(const struct plugreg_library *a, const struct plugreg_library *b)
{
    size_t length = path_folder_length(a->source);
    return length == path_folder_length(b->source) && !memcmp(a->source, b->source, length);
}

static bool is_free_for_locked(const struct plugreg_library *image, struct copy_owner owner)
{
    return !image->uses || image->owner.slot == owner.slot;
}

static bool may_stand_in(const struct plugreg_library *image, const struct plugreg_library *wanted)
{
    if (image->mode != wanted->mode || image->file.st_size != wanted->file.st_size ||
        strcmp(image->build_id, wanted->build_id) != 0 || !is_same_folder(image, wanted))
        return false;
    return wanted->copy >= 0 || (image->settled && file_untouched(&image->file, &wanted->file));
}

/* What it takes to examine a copy and claim it, while its record may go at any time. */
struct kept_copy {
    uint64_t serial;
    int copy;
    char name[COPY_NAME_SIZE];
};

static bool next_kept(const struct plugreg_library *wanted, bool in_use, struct kept_copy *kept)
{
    const struct plugreg_library *image, *next = NULL;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        if (is_kept_copy_locked(image) && image->serial > kept->serial &&
            (!next || image->serial < next->serial) && (image->uses > 0) == in_use &&
            is_free_for_locked(image, wanted->owner) && may_stand_in(image, wanted))
            next = image;
    if (next) {
        kept->serial = next->serial;
        kept->copy = wanted->copy >= 0 ? fcntl(next->copy, F_DUPFD_CLOEXEC, 0) : -1;
        stpcpy(kept->name, next->name);
    }
    writer_unlock();
    return next;
}

static struct plugreg_library *claim(const struct kept_copy *kept, struct copy_owner owner)
{
    void *handle = loader_open_loaded(kept->name);
    if (!handle)
        return NULL;
    struct plugreg_library *image, *found = NULL;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        if (image->serial == kept->serial && is_free_for_locked(image, owner))
            found = image;
    bool needs_handle = found && found->state == IMAGE_LINGERING;
    if (found) {
        image_use_locked(found);
        found->owner = owner;
    }
    writer_unlock();
    if (!needs_handle)
        loader_close(handle);
    return found;
}

static struct plugreg_library *reuse(const struct plugreg_library *wanted, bool in_use)
{
    struct plugreg_library *found = NULL;
    for (struct kept_copy kept = {0}; !found && next_kept(wanted, in_use, &kept);) {
        if (wanted->copy < 0 || !copy_compare(wanted->copy, kept.copy))
            found = claim(&kept, wanted->owner);
        if (kept.copy >= 0)
            close(kept.copy);
    }
    return found;
}

/* The owner's own copy comes first, or one owner could come to have them all. */
struct plugreg_library *kept_copies_reuse(const struct plugreg_library *wanted)
{
    struct plugreg_library *own = reuse(wanted, true);
    return own ? own : reuse(wanted, false);
}

/* Equal content has an equal size. The top bit keeps the number apart from every real address. */
const void *kept_copies_gate(const struct plugreg_library *wanted)
{
    return (const void *)(UINT64_C(1) << 63 | wanted->owner.slot << 32 |
                          (uint32_t)wanted->file.st_size);
}

/* Whether the loader will keep a copy cannot be known, except from those that came before it. */
static bool try_reserve(const struct plugreg_library *wanted)
{
    bool would_stay = wanted->stays;
    const struct plugreg_library *image;
    writer_lock();
    size_t count = reserved;
    cds_list_for_each_entry (image, &images, link) {
        if (is_kept_copy_locked(image)) {
            count++;
            would_stay |= !image->stays && is_same_folder(image, wanted);
        }
    }
    bool allowed = !would_stay || count < PLUGREG_KEPT_MAX;
    reserved += allowed && wanted->stays;
    writer_unlock();
    return allowed;
}

enum plugreg_status kept_copies_reserve(const struct plugreg_library *wanted, char **why)
{
    if (try_reserve(wanted))
        return PLUGREG_OK;
    library_forget_unmapped();
    if (try_reserve(wanted))
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_LIMIT,
                        "%s was not loaded: it would stay mapped (%s), and %d private copies do "
                        "already; make it clean up and declare that, or restart the process",
                        wanted->source,
                        wanted->stays ? wanted->stays : "the dynamic loader kept earlier versions",
                        PLUGREG_KEPT_MAX);
}

void kept_copies_end_reservation(bool stays)
{
    writer_lock();
    reserved -= stays;
    writer_unlock();
}
