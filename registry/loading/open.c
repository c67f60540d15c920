/* From a name to an open library. */
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/load.h"
#include "registry/loading/loader.h"
#include "registry/loading/search.h"
#include "registry/process/process.h"

#include <errno.h>
#include <stdlib.h>

#define ALL_FLAGS (2U * PLUGREG_LIBRARY_IF_LOADED - 1)

static bool is_program(const char *name)
{
    return !strcmp(name, PLUGREG_HOST_PROGRAM);
}

/* The file of the library that holds `address`, or else the program's. */
static char *path_of_object(const void *address)
{
    struct loaded_object object;
    bool is_library = loader_identify(address, &object) && *object.name;
    return is_library ? path_absolute(object.name) : realpath(PROGRAM_PATH, NULL);
}

/* *path stays NULL if no loaded library answers to the name. */
static enum plugreg_status locate_loaded(const char *name, char **path, char **why)
{
    void *handle = is_program(name) ? NULL : loader_open_loaded(name);
    if (!handle && !is_program(name))
        return PLUGREG_OK;
    struct loaded_object object;
    *path = path_of_object(handle ? loader_describe(handle, &object) : NULL);
    enum plugreg_status status = *path ? PLUGREG_OK : file_fail(name, errno, why);
    if (handle)
        loader_close(handle);
    return status;
}

static enum plugreg_status open_path(const void *caller, const char *name, enum file_use use,
                                     struct file *file, char **why)
{
    if (!path_has_origin(name))
        return file_open(file, name, use, why);
    char *origin = path_of_object(caller), *path = origin ? path_expand_origin(name, origin) : NULL;
    enum plugreg_status status =
        path ? file_open(file, path, use, why) : file_fail(name, errno, why);
    free(path);
    free(origin);
    return status;
}

static enum plugreg_status open_file(const void *caller, const char *name, enum file_use use,
                                     struct file *file, char **why)
{
    if (strchr(name, '/'))
        return open_path(caller, name, use, file, why);
    struct search_cache cache = {0};
    struct search search = {.name = name, .caller = caller, .cache = &cache, .use = use};
    enum plugreg_status status = search_folders(&search, file, why);
    search_cache_release(&cache);
    return status;
}

/* The file that a name stands for, where a library that is loaded under that name comes first. */
static enum plugreg_status open_file_to_copy(const void *caller, const char *name,
                                             struct file *file, char **why)
{
    char *path = NULL;
    enum plugreg_status status = strchr(name, '/') ? PLUGREG_OK : locate_loaded(name, &path, why);
    if (!status)
        status = path ? file_open(file, path, FILE_TO_COPY, why)
                      : open_file(caller, name, FILE_TO_COPY, file, why);
    free(path);
    return status;
}

static enum plugreg_status open_if_loaded(const void *caller, const char *name, unsigned flags,
                                          struct plugreg_library **library, char **why)
{
    /* It may be loaded under another name, which only its file can tell. */
    struct file file = {0};
    enum plugreg_status status = open_file(caller, name, FILE_TO_CHECK, &file, NULL);
    void *loaded = status ? NULL : loader_open(file.path, RTLD_LAZY | RTLD_NOLOAD, NULL);
    file_close(&file);
    if (loaded)
        return load_again(loaded, flags, library, why);
    if (status != PLUGREG_LIMIT && plugreg_status_may_pass(status))
        return plugreg_fail(why, status, "%s cannot be looked for: %s", name,
                            plugreg_status_text(status));
    return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s is not loaded", name);
}

static enum plugreg_status open_library(struct copy_owner owner, const void *caller,
                                        const char *name, unsigned flags,
                                        struct plugreg_library **library, char **why)
{
    bool if_loaded = flags & PLUGREG_LIBRARY_IF_LOADED;
    bool copies = flags & PLUGREG_LIBRARY_PRIVATE_COPY;
    void *loaded = NULL;
    if (is_program(name))
        loaded = loader_open(NULL, RTLD_LAZY, NULL);
    else if (if_loaded || (!copies && !strchr(name, '/')))
        loaded = loader_open_loaded(name);
    if (loaded)
        return load_again(loaded, flags, library, why);
    if (if_loaded)
        return open_if_loaded(caller, name, flags, library, why);

    struct file file = {0};
    enum plugreg_status status = copies ? open_file_to_copy(caller, name, &file, why)
                                        : open_file(caller, name, FILE_TO_CHECK, &file, why);
    if (!status)
        status = copies ? load_copy(&file, flags, owner, library, why)
                        : load_in_place(&file, flags, library, why);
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

enum plugreg_status library_open_for(struct copy_owner owner, const void *caller, const char *name,
                                     unsigned flags, struct plugreg_library **library, char **why)
{
    if (library)
        *library = NULL;
    if (!name || !library)
        return fail_null(why, "plugreg_library_open");
    if (flags & ~ALL_FLAGS)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the flags %#x are not known", name,
                            flags & ~ALL_FLAGS);
    enum plugreg_status status = check_request(name, why);
    cancellation_defer();
    if (!status)
        status = open_library(owner, caller, name, flags, library, why);
    cancellation_allow();
    if (!*library)
        return status;
    struct plugreg_library_info info = plugreg_library_describe(*library);
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, name, "opened %s%s%s%s",
                (*library)->copy >= 0 ? "a private copy of " : "", info.path,
                info.stays ? "; it will stay mapped: " : "", info.stays ? info.stays : "");
    return PLUGREG_OK;
}

enum plugreg_status plugreg_library_open_from(const void *caller, const char *name, unsigned flags,
                                              struct plugreg_library **library, char **why)
{
    return library_open_for((struct copy_owner){0}, caller, name, flags, library, why);
}

enum plugreg_status plugreg_library_locate_from(const void *caller, const char *name, char **path,
                                                char **why)
{
    if (path)
        *path = NULL;
    if (!name || !path)
        return fail_null(why, "plugreg_library_locate_from");
    char *found = NULL;
    cancellation_defer();
    enum plugreg_status status = check_request(name, why);
    if (!status && !strchr(name, '/'))
        status = locate_loaded(name, &found, why);
    if (!status && !found) {
        struct file file = {0};
        status = open_file(caller, name, FILE_TO_CHECK, &file, why);
        if (file.path && !(found = strdup(file.path)))
            status = fail_no_memory(why);
        file_close(&file);
    }
    cancellation_allow();
    if (found)
        *path = found;
    return status;
}
