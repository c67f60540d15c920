/* The steps that a load in place and a private copy share. */
#include "registry/loading/load.h"

#include "registry/loading/dependencies.h"
#include "registry/process/process.h"

int load_mode(unsigned flags)
{
    return (flags & PLUGREG_LIBRARY_LAZY ? RTLD_LAZY : RTLD_NOW) |
           (flags & PLUGREG_LIBRARY_GLOBAL ? RTLD_GLOBAL : RTLD_LOCAL) |
           (flags & PLUGREG_LIBRARY_DEEP_BIND ? RTLD_DEEPBIND : 0);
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
