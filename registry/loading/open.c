/* From a name to an open library. */
#include "atomics/process.h"
#include "registry/failure.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/leftovers.h"
#include "registry/loading/loader.h"
#include "registry/loading/search.h"

#include <errno.h>
#include <stdlib.h>

#define ALL_FLAGS (2U * PLUGREG_LIBRARY_IF_LOADED - 1)
#define PROGRAM_PATH "/proc/self/exe"

static int mode_of(unsigned flags)
{
    return (flags & PLUGREG_LIBRARY_LAZY ? RTLD_LAZY : RTLD_NOW) |
           (flags & PLUGREG_LIBRARY_GLOBAL ? RTLD_GLOBAL : RTLD_LOCAL) |
           (flags & PLUGREG_LIBRARY_DEEP_BIND ? RTLD_DEEPBIND : 0);
}

static bool is_program(const char *name)
{
    return !strcmp(name, PLUGREG_HOST_PROGRAM);
}

/* The file of the library that holds `address`, or else the program's. */
static char *path_of_object(const void *address)
{
    struct dl_phdr_info object;
    bool is_library = address && loader_find_object(address, &object) && *object.dlpi_name;
    return is_library ? path_absolute(object.dlpi_name) : realpath(PROGRAM_PATH, NULL);
}

/* *path stays NULL if no loaded library answers to the name. */
static enum plugreg_status locate_loaded(const char *name, char **path, char **why)
{
    void *handle = is_program(name) ? NULL : loader_open_loaded(name);
    if (!handle && !is_program(name))
        return PLUGREG_OK;
    struct dl_phdr_info object;
    *path = path_of_object(handle ? loader_describe(handle, &object) : NULL);
    enum plugreg_status status = *path ? PLUGREG_OK : file_fail(name, errno, why);
    if (handle)
        loader_close(handle);
    return status;
}

static enum plugreg_status open_path(const void *caller, const char *name, struct file *file,
                                     char **why)
{
    if (!path_has_origin(name))
        return file_open(file, name, why);
    char *origin = path_of_object(caller), *path = origin ? path_expand_origin(name, origin) : NULL;
    enum plugreg_status status = path ? file_open(file, path, why) : file_fail(name, errno, why);
    free(path);
    free(origin);
    return status;
}

static enum plugreg_status open_file(const void *caller, const char *name, struct file *file,
                                     char **why)
{
    if (strchr(name, '/'))
        return open_path(caller, name, file, why);
    return search_folders(&(struct search){.name = name, .caller = caller}, file, why);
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

/* Takes over the handle and the record. */
static enum plugreg_status adopt(void *handle, struct plugreg_library *image, unsigned flags,
                                 struct plugreg_library **library, char **why)
{
    if (!image_attach(image, handle)) {
        image_destroy(image); /* it has run, so it is not safe to close unexamined */
        return fail_no_memory(why);
    }
    struct elf elf = elf_of_object(&image->object);
    elf_build_id(&elf, image->build_id);
    if (*image->object.dlpi_name) {
        image->stays = leftovers_reason(&elf, flags);
        dependencies_keep(image);
    } else {
        image->stays = "it is the program itself";
    }
    *library = image_publish(image);
    return PLUGREG_OK;
}

static enum plugreg_status load_in_place(struct file *file, unsigned flags,
                                         struct plugreg_library **library, char **why)
{
    struct plugreg_library *image = image_create(file->path);
    if (!image)
        return fail_no_memory(why);
    image->file = file->info;
    char *error;
    int no_load = flags & PLUGREG_LIBRARY_IF_LOADED ? RTLD_NOLOAD : 0;
    void *handle = loader_open(file->path, mode_of(flags) | no_load, &error);
    if (!handle) {
        image_destroy(image);
        enum plugreg_status status =
            no_load ? plugreg_fail(why, PLUGREG_NOT_FOUND, "%s is not loaded", file->path)
                    : plugreg_fail(why, PLUGREG_LOAD_FAILED, "%s was found, but did not load: %s",
                                   file->path, error ? error : "");
        free(error);
        return status;
    }
    process_renew_exit_hook();
    enum plugreg_status status = adopt(handle, image, flags, library, why);
    if (!status)
        warn_if_older(*library, file);
    return status;
}

/* `loaded` is a handle on it, which this closes. */
static enum plugreg_status open_loaded(void *loaded, unsigned flags,
                                       struct plugreg_library **library, char **why)
{
    struct dl_phdr_info object;
    loader_describe(loaded, &object);
    const char *name = *object.dlpi_name ? object.dlpi_name : NULL;
    struct plugreg_library *image = image_create(name ? name : PROGRAM_PATH);
    /* Once more, since the flags may make it global. */
    void *handle = image ? loader_open(name, mode_of(flags) | RTLD_NOLOAD, NULL) : NULL;
    loader_close(loaded);
    if (!handle) {
        if (image)
            image_destroy(image);
        return fail_no_memory(why);
    }
    enum plugreg_status status = adopt(handle, image, flags, library, why);
    struct file file;
    if (!status && name && !file_open(&file, name, NULL)) {
        warn_if_older(*library, &file);
        file_close(&file);
    }
    return status;
}

static enum plugreg_status open_library(const void *caller, const char *name, unsigned flags,
                                        struct plugreg_library **library, char **why)
{
    void *loaded = is_program(name)    ? loader_open(NULL, RTLD_LAZY, NULL)
                   : strchr(name, '/') ? NULL
                                       : loader_open_loaded(name);
    if (loaded)
        return open_loaded(loaded, flags, library, why);
    struct file file = {0};
    enum plugreg_status status = open_file(caller, name, &file, why);
    if (!status)
        status = load_in_place(&file, flags, library, why);
    file_close(&file);
    return status;
}

static enum plugreg_status check_request(const char *name, char **why)
{
    if (!*name)
        return plugreg_fail(why, PLUGREG_INVALID, "a library needs a name");
    if (!process_loader_usable())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE,
                            "%s cannot be loaded: this process was forked while another thread was "
                            "in the dynamic loader",
                            name);
    return PLUGREG_OK;
}

enum plugreg_status plugreg_library_open_from(const void *caller, const char *name, unsigned flags,
                                              struct plugreg_library **library, char **why)
{
    if (!name || !library)
        return fail_null(why, "plugreg_library_open");
    if (flags & ~ALL_FLAGS)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the flags %#x are not known", name,
                            flags & ~ALL_FLAGS);
    enum plugreg_status status = check_request(name, why);
    if (!status)
        status = open_library(caller, name, flags, library, why);
    if (status)
        return status;
    struct plugreg_library_info info = plugreg_library_describe(*library);
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, name, "opened %s%s%s%s",
                (*library)->copy >= 0 ? "a private copy of " : "", info.path,
                info.stays ? "; it will stay mapped: " : "", info.stays ? info.stays : "");
    return PLUGREG_OK;
}

enum plugreg_status plugreg_library_locate_from(const void *caller, const char *name, char **path,
                                                char **why)
{
    if (!name || !path)
        return fail_null(why, "plugreg_library_locate_from");
    char *found = NULL;
    enum plugreg_status status = check_request(name, why);
    if (!status && !strchr(name, '/'))
        status = locate_loaded(name, &found, why);
    if (!status && !found) {
        struct file file = {0};
        status = open_file(caller, name, &file, why);
        if (!status && !(found = strdup(file.path)))
            status = fail_no_memory(why);
        file_close(&file);
    }
    if (!status)
        *path = found;
    return status;
}
