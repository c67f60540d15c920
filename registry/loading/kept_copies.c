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

static bool may_stand_in(const struct plugreg_library *image, const struct plugreg_library *wanted)
{
    if (image->mode != wanted->mode || image->file.st_size != wanted->file.st_size ||
        strcmp(image->build_id, wanted->build_id) != 0 || !is_same_folder(image, wanted))
        return false;
    return wanted->copy >= 0 || (image->settled && file_untouched(&image->file, &wanted->file));
}

/* What it takes to examine a copy and claim it, while its record may go at any time. */
struct candidate {
    uint64_t serial;
    int copy;
    char name[COPY_NAME_SIZE];
};

static bool next_candidate(const struct plugreg_library *wanted, struct candidate *candidate)
{
    const struct plugreg_library *image, *next = NULL;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        if (is_kept_copy_locked(image) && image->serial > candidate->serial &&
            (!next || image->serial < next->serial) && may_stand_in(image, wanted))
            next = image;
    if (next) {
        candidate->serial = next->serial;
        candidate->copy = wanted->copy >= 0 ? fcntl(next->copy, F_DUPFD_CLOEXEC, 0) : -1;
        stpcpy(candidate->name, next->name);
    }
    writer_unlock();
    return next;
}

static struct plugreg_library *claim(const struct candidate *candidate)
{
    void *handle = loader_open_loaded(candidate->name);
    if (!handle)
        return NULL;
    struct plugreg_library *image, *found = NULL;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        if (image->serial == candidate->serial)
            found = image;
    bool needs_handle = found && found->state == IMAGE_LINGERING;
    if (found)
        image_use_locked(found);
    writer_unlock();
    if (!needs_handle)
        loader_close(handle);
    return found;
}

struct plugreg_library *kept_copies_reuse(const struct plugreg_library *wanted)
{
    struct plugreg_library *found = NULL;
    for (struct candidate candidate = {0}; !found && next_candidate(wanted, &candidate);) {
        if (wanted->copy < 0 || !copy_compare(wanted->copy, candidate.copy))
            found = claim(&candidate);
        if (candidate.copy >= 0)
            close(candidate.copy);
    }
    return found;
}

bool kept_copies_begin_turn(const struct plugreg_library *wanted, struct first_use_turn *turn)
{
    /* Equal content has an equal size, so most other loads have another queue and do not wait. */
    static const char queues[61];
    if (!wanted->stays)
        return false;
    writer_lock();
    bool taken =
        first_use_begin_locked(turn, &queues[(size_t)wanted->file.st_size % sizeof queues], NULL);
    writer_unlock();
    return taken;
}

void kept_copies_end_turn(struct first_use_turn *turn)
{
    writer_lock();
    first_use_end_locked(turn);
    writer_unlock();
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
