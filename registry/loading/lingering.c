/* Drops the records of images that outlasted our dlclose, once the loader has let them go. */
#include "atomics/at_load.h"
#include "registry/base/array.h"
#include "registry/loading/image.h"
#include "registry/loading/loader.h"
#include "registry/process/process.h"
#include "registry/process/worker.h"

#include <stdlib.h>

static bool step_unlocking(void);

/* Under the writer lock. */
static struct worker worker = {.name = "plugreg-sweep", .step_unlocking = step_unlocking};
static bool sweep_wanted;
static uint64_t sweeps;

struct census {
    uint64_t *identities;
    size_t count;
};

/*
 * This runs under a lock of the loader's, so it must not take ours: a holder of ours may be in
 * pthread_create, waiting for a dlopen that waits for this walk.
 */
static int note(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct census *census = user;
    uint64_t *identities = array_with_room(census->identities, census->count, sizeof *identities);
    if (!identities)
        return 1;
    census->identities = identities;
    census->identities[census->count++] = object_identity(object);
    return 0;
}

static bool is_in(const struct census *census, const struct plugreg_library *image)
{
    for (size_t i = 0; i < census->count; i++)
        if (census->identities[i] == image->identity)
            return true;
    return false;
}

void library_forget_unmapped(void)
{
    if (!process_loader_usable())
        return;
    writer_lock();
    uint64_t sweep = ++sweeps;
    writer_unlock();
    struct census census = {0};
    bool complete = !loader_visit_objects(note, &census);

    CDS_LIST_HEAD(gone);
    struct plugreg_library *image, *next;
    writer_lock();
    cds_list_for_each_entry_safe (image, next, &images, link)
        if (complete && image->state == IMAGE_LINGERING && image->last_seen < sweep &&
            !is_in(&census, image))
            cds_list_move(&image->link, &gone);
    writer_unlock();
    free(census.identities);
    cds_list_for_each_entry_safe (image, next, &gone, link)
        image_destroy(image);
}

/* A dlclose from a library's destructor takes effect only as the outer one leaves the loader. */
static bool step_unlocking(void)
{
    if (!sweep_wanted || process_exiting_locked())
        return false;
    sweep_wanted = false;
    writer_unlock();
    loader_symbol(RTLD_DEFAULT, "dlclose"); /* only to wait for the loader's lock */
    library_forget_unmapped();
    writer_lock();
    return true;
}

void image_linger_locked(struct plugreg_library *image)
{
    image->state = IMAGE_LINGERING;
    image->last_seen = sweeps;
    cds_list_add_tail(&image->link, &images);
    /* A copy should not have to wait for the next close. */
    if (image->copy) {
        sweep_wanted = true;
        worker_start_locked(&worker);
    }
}

static void reset_locked(void)
{
    worker_reset_after_fork_locked(&worker);
}

static void lingering_init(void)
{
    static struct fork_hook hook = {.reset_locked = reset_locked};
    process_on_fork(&hook);
}
AT_LOAD(STAGE_SERVICES, lingering_init);
