#include "registry/loading/load.h"

#include "registry/base/failure.h"
#include "registry/loading/copy.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/diagnosis.h"
#include "registry/loading/kept_copies.h"
#include "registry/loading/leftovers.h"
#include "registry/loading/loader.h"
#include "registry/loading/needs.h"
#include "registry/process/gate.h"
#include "registry/process/process.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static int mode_of(unsigned flags)
{
    return (flags & PLUGREG_LIBRARY_LAZY ? RTLD_LAZY : RTLD_NOW) |
           (flags & PLUGREG_LIBRARY_GLOBAL ? RTLD_GLOBAL : RTLD_LOCAL) |
           (flags & PLUGREG_LIBRARY_DEEP_BIND ? RTLD_DEEPBIND : 0);
}

/* Runs the library's constructors. Nothing after this may fail, since that cannot be undone. */
static enum plugreg_status run(struct file *file, const char *name, int mode, void **handle,
                               char **why)
{
    enum plugreg_status status = needs_check(file, why);
    if (status)
        return status;
    char *error;
    *handle = loader_open(name, mode, &error);
    if (*handle)
        process_renew_exit_hook();
    else if (name != file->path && access(name, F_OK))
        status = copy_fail_without_proc(file, errno, why);
    else
        status = diagnose(file, name, error, why);
    free(error);
    return status;
}

static void warn_if_older(const struct plugreg_library *image, struct file *file)
{
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    elf_build_id(&file->elf, build_id);
    bool differs = strcmp(build_id, image->build_id) != 0;
    if (!*build_id && image->file.st_ino)
        differs |= !file_unchanged(&image->file, &file->info);
    if (differs && !file->elf.error)
        plugreg_log(NULL, PLUGREG_LOG_WARNING, "",
                    "%s has changed since it was loaded, and the older code still runs; a live "
                    "slot or a private copy would run the new file",
                    file->path);
}

static void attach(struct plugreg_library *image, void *handle)
{
    struct loaded_object object;
    image_attach(image, handle, &object);
    if (image->is_program)
        image->stays = "it is the program itself";
    else if (!dependencies_keep(image, &object) && !image->stays)
        image->stays = "its dependencies could not be kept without it";
}

/* Judged by what is mapped, which may be older than the file. */
static struct plugreg_library *publish_in_place(struct plugreg_library *image, void *handle,
                                                unsigned flags)
{
    attach(image, handle);
    struct elf elf = elf_of_object(&image->object);
    elf_build_id(&elf, image->build_id);
    if (!image->stays)
        image->stays = leftovers_reason(&elf, flags);
    return image_publish(image);
}

enum plugreg_status load_in_place(struct file *file, unsigned flags,
                                  struct plugreg_library **library, char **why)
{
    struct plugreg_library *image = image_create(file->path, file);
    if (!image)
        return fail_no_memory(why);
    void *handle;
    enum plugreg_status status = run(file, file->path, mode_of(flags), &handle, why);
    if (status) {
        image_destroy(image);
        return status;
    }
    *library = publish_in_place(image, handle, flags);
    warn_if_older(*library, file);
    return PLUGREG_OK;
}

enum plugreg_status load_again(void *loaded, unsigned flags, struct plugreg_library **library,
                               char **why)
{
    struct loaded_object object;
    loader_describe(loaded, &object);
    const char *name = *object.name ? object.name : NULL;
    struct plugreg_library *image = image_create(name ? name : PROGRAM_PATH, NULL);
    /* Once more, since the flags may make it global. */
    void *handle = image ? loader_open(name, mode_of(flags) | RTLD_NOLOAD, NULL) : NULL;
    loader_close(loaded);
    if (!handle) {
        if (image)
            image_destroy(image);
        return fail_no_memory(why);
    }
    *library = publish_in_place(image, handle, flags);
    struct file file;
    if (name && !file_open(&file, name, FILE_TO_CHECK, NULL)) {
        warn_if_older(*library, &file);
        file_close(&file);
    }
    return PLUGREG_OK;
}

static enum plugreg_status make_copy(struct plugreg_library *image, struct file *file,
                                     unsigned flags, char **why)
{
    struct copy copy;
    enum plugreg_status status = copy_make(file, flags, &copy, why);
    if (status)
        return status;
    image->copy = copy.descriptor;
    image->stays = copy.stays;
    image->content = copy.content;
    stpcpy(image->build_id, copy.build_id);
    return PLUGREG_OK;
}

static enum plugreg_status run_copy(struct plugreg_library *image, struct file *file, char **why)
{
    static uint64_t serials;
    writer_lock();
    image->serial = ++serials;
    writer_unlock();
    enum plugreg_status status = copy_name(file, image->copy, image->serial, image->name, why);
    if (!status)
        status = kept_copies_reserve(image, why);
    if (status)
        return status;
    bool stays = image->stays;
    void *handle;
    status = run(file, image->name, image->mode, &handle, why);
    if (!status) {
        attach(image, handle);
        image_publish(image);
    }
    kept_copies_end_reservation(stays);
    return status;
}

static struct plugreg_library *reuse(struct plugreg_library *image, struct file *file,
                                     unsigned flags)
{
    struct plugreg_library *kept = kept_copies_reuse(image);
    if (kept) {
        image_keep(kept, leftovers_reason(&file->elf, flags));
        plugreg_log(NULL, PLUGREG_LOG_DEBUG, "", "reusing the kept copy of %s", kept->path);
    }
    return kept;
}

enum plugreg_status load_copy(struct file *file, unsigned flags, struct copy_owner owner,
                              struct plugreg_library **library, char **why)
{
    struct plugreg_library *image = image_create(file->path, file);
    if (!image)
        return fail_no_memory(why);
    image->mode = mode_of(flags);
    image->owner = owner;
    elf_build_id(&file->elf, image->build_id);

    enum plugreg_status status =
        file->elf.error ? file_fail(file->path, file->elf.error, why) : PLUGREG_OK;
    struct plugreg_library *kept = status ? NULL : reuse(image, file, flags);
    if (!status && !kept)
        status = make_copy(image, file, flags, why);
    struct visit visit;
    if (!status && !kept && image->stays)
        status = gate_enter(&visit, kept_copies_gate(image),
                            PLUGREG_GATE_NESTS | PLUGREG_GATE_OPENS, "loading the same file", why);
    if (!status && !kept) {
        bool is_inside = image->stays;
        kept = reuse(image, file, flags);
        if (!kept)
            status = run_copy(image, file, why);
        if (is_inside)
            gate_leave(&visit);
    }
    if (status || kept)
        image_destroy(image);
    if (!status)
        *library = kept ? kept : image;
    return status;
}

enum plugreg_status library_is_copy_of(const struct plugreg_library *library, const char *path,
                                       bool *is_same, char **why)
{
    struct file file;
    struct copy copy;
    unsigned flags = library->mode & RTLD_GLOBAL ? PLUGREG_LIBRARY_GLOBAL : 0;
    enum plugreg_status status = file_open(&file, path, FILE_TO_COPY, why);
    if (!status && !(status = copy_make(&file, flags, &copy, why))) {
        int error = copy_compare(copy.descriptor, library->copy);
        *is_same = !error;
        status = error && error != ENODATA ? file_fail(path, error, why) : PLUGREG_OK;
        close(copy.descriptor);
    }
    file_close(&file);
    return status;
}
