/* The steps that a load in place and a private copy share. */
#include "registry/loading/load.h"

#include "registry/loading/dependencies.h"
#include "registry/process/process.h"
#include "registry/process/writer_lock.h"

#include <string.h>

int load_mode(unsigned flags)
{
    return (flags & PLUGREG_LIBRARY_LAZY ? RTLD_LAZY : RTLD_NOW) |
           (flags & PLUGREG_LIBRARY_GLOBAL ? RTLD_GLOBAL : RTLD_LOCAL) |
           (flags & PLUGREG_LIBRARY_DEEP_BIND ? RTLD_DEEPBIND : 0);
}

/* With a NULL address: whether there is any such image. */
static bool lies_in_older_global(const void *address, const void *path)
{
    bool found = false;
    const struct plugreg_library *image;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        found |= image->is_global && image->state == IMAGE_HELD &&
                 (image->uses ? !strcmp(basename(image->source), basename(path))
                              : !image->is_resident) &&
                 (!address || library_contains(image, address));
    writer_unlock();
    return found;
}

bool load_meets_older_global(struct file *file)
{
    return lies_in_older_global(NULL, file->path) &&
           leftovers_overridden_symbol(&file->elf, lies_in_older_global, file->path);
}

/* Its constructors have run, so nothing here may fail. One that stays holds its own needs. */
struct plugreg_library *load_publish(struct plugreg_library *image, void *handle)
{
    image->handle = handle;
    process_renew_exit_hook();
    if (!image->is_program)
        dependencies_note(image);
    if (!image->stays && !dependencies_hold(image))
        image_keep(image, "its dependencies could not be kept without it");
    return image_publish(image);
}
