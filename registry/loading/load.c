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

/* It served the same slot, or has the same file name and is closed. */
static bool is_older_version_locked(const struct plugreg_library *image, const char *path,
                                    struct copy_owner owner)
{
    if (image->copy || !image->stays || image->is_resident || image->is_program)
        return false;
    return (owner.slot && image->owner.registry == owner.registry &&
            image->owner.slot == owner.slot) ||
           (!image->uses && !strcmp(basename(image->source), basename(path)));
}

/* An image that stays is never freed, so the result needs no lock. */
static const struct plugreg_library *older_version(size_t index, const char *path,
                                                   struct copy_owner owner)
{
    const struct plugreg_library *image, *found = NULL;
    writer_lock();
    cds_list_for_each_entry (image, &images, link)
        if (!found && is_older_version_locked(image, path, owner) && !index--)
            found = image;
    writer_unlock();
    return found;
}

/* Unrelated C++ libraries share the standard library's constant tables, which does no harm. */
static bool is_of_standard_library(const char *name)
{
    const char *scope = strncmp(name, "_Z", 2) ? "" : name + 2 + strspn(name + 2, "GVZNK");
    return !strncmp(scope, "St", 2) || !strncmp(scope, "9__gnu_cxx", 10);
}

static bool takes_statics_of(const struct plugreg_library *old, struct elf *elf)
{
    struct elf_symbols symbols = elf_symbols(elf);
    for (size_t i = 0; i < symbols.count; i++) {
        if (ELF64_ST_BIND(symbols.at[i].st_info) != STB_GNU_UNIQUE)
            continue;
        const char *name = elf_string(elf, symbols.at[i].st_name);
        if (!is_of_standard_library(name) &&
            library_contains(old, loader_symbol(old->handle, name)))
            return true;
    }
    return false;
}

bool load_meets_older_statics(struct file *file, struct copy_owner owner)
{
    const struct plugreg_library *old;
    for (size_t i = 0; (old = older_version(i, file->path, owner)); i++)
        if (takes_statics_of(old, &file->elf))
            return true;
    return false;
}

/*
 * The library's constructors have run, so nothing here may fail. One that stays mapped keeps its
 * own dependencies loaded.
 */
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
