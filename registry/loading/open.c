/* From a name to an open library. */
#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/load.h"
#include "registry/loading/parcel.h"
#include "registry/loading/spelling.h"
#include "registry/loading/tokens.h"
#include "registry/process/process.h"

#include <plugreg/adapter.h>

#include <errno.h>
#include <stdlib.h>

#define ALL_FLAGS ((2U * PLUGREG_LIBRARY_IF_LOADED - 1) | PLUGREG_LIBRARY_AS_LOADED)

static bool is_program(const char *name)
{
    return !strcmp(name, PLUGREG_HOST_PROGRAM);
}

/* Any other name means what it does for the caller. */
static bool is_plain_path(const char *name)
{
    return strchr(name, '/') && !tokens_are_in(name);
}

/* What the loader has under a bare name. */
struct namesake {
    void *handle;
    struct loaded_object object;
    /* Only we keep it, and a dlclose would have removed it. So it must not hide the other files. */
    bool is_left_over;
};

static void namesake_find(struct namesake *namesake, const struct caller *caller, const char *name)
{
    namesake->is_left_over = false;
    if (!(namesake->handle = strchr(name, '/') ? NULL : loader_open_loaded(caller->call, name)))
        return;
    loader_describe(namesake->handle, &namesake->object);
    if ((namesake->is_left_over =
             image_origin_of(object_identity(&namesake->object.info)).is_left_over)) {
        loader_close(namesake->handle);
        namesake->handle = NULL;
    }
}

static enum plugreg_status open_file_of(const struct namesake *namesake, enum file_use use,
                                        struct file *file, char **why)
{
    char *path = unspell(namesake->object.name);
    enum plugreg_status status = path ? file_open(file, path, use, why) : fail_no_memory(why);
    free(path);
    return status;
}

/* The file that a name stands for. Closes the namesake's handle. */
static enum plugreg_status find_file(const struct caller *caller, const char *name,
                                     const struct namesake *namesake, enum file_use use,
                                     struct search_cache *cache, struct file *file, char **why)
{
    if (namesake->handle) {
        loader_close(namesake->handle);
        return open_file_of(namesake, use, file, why);
    }
    enum plugreg_status status = caller_find(caller, name, use, cache, file, why);
    if (status != PLUGREG_NOT_FOUND || !namesake->is_left_over ||
        open_file_of(namesake, use, file, NULL))
        return status;
    if (why) {
        free(*why);
        *why = NULL;
    }
    return PLUGREG_OK;
}

static enum plugreg_status find_file_to_copy(const struct caller *caller, const char *name,
                                             struct search_cache *cache, struct file *file,
                                             char **why)
{
    struct namesake namesake;
    namesake_find(&namesake, caller, name);
    return find_file(caller, name, &namesake, FILE_TO_COPY, cache, file, why);
}

static enum plugreg_status open_copy(struct load_request *request, const struct caller *caller,
                                     const char *name, struct file *file, char **why)
{
    enum plugreg_status status = find_file_to_copy(caller, name, &request->cache, file, why);
    return status ? status : load_copy(request, file, false, why);
}

static enum plugreg_status open_if_loaded(struct load_request *request, const struct caller *caller,
                                          const char *name, struct file *file, char **why)
{
    void *loaded = loader_open_loaded(caller->call, name);
    /* It may be loaded under another name, which only its file can tell. */
    enum plugreg_status status =
        loaded ? PLUGREG_OK : caller_find(caller, name, FILE_TO_CHECK, &request->cache, file, NULL);
    if (!loaded && !status)
        loaded = loader_open(file->path, RTLD_LAZY | RTLD_NOLOAD, NULL);
    if (loaded)
        return load_again(request, loaded, why);
    if (status != PLUGREG_LIMIT && plugreg_status_may_pass(status))
        return plugreg_fail(why, status, "%s cannot be looked for: %s", name,
                            plugreg_status_text(status));
    return plugreg_fail(why, PLUGREG_NOT_FOUND, "%s is not loaded", name);
}

/* Our search checks the file, and explains a failure. The loader's search decides. */
static enum plugreg_status open_in_place(struct load_request *request, const struct caller *caller,
                                         const char *name, struct file *file, char **why)
{
    struct namesake namesake;
    namesake_find(&namesake, caller, name);
    if (namesake.handle)
        return load_again(request, namesake.handle, why);
    char *reason = NULL;
    enum plugreg_status found = find_file(caller, name, &namesake, FILE_TO_CHECK, &request->cache,
                                          file, why ? &reason : NULL);
    enum plugreg_status status = PLUGREG_NOT_FOUND;
    bool may_ask = !found || found == PLUGREG_NOT_FOUND || found == PLUGREG_UNREADABLE ||
                   found == PLUGREG_WRONG_ARCHITECTURE;
    if (may_ask && caller->call && !namesake.is_left_over)
        status = load_by_name(request, caller->call, name, file, why);
    else if (!found)
        status = load_path(request, file, why);
    if (found && status == PLUGREG_NOT_FOUND)
        status = plugreg_fail(why, found, "%s", message_or_text(reason, found));
    free(reason);
    return status;
}

static enum plugreg_status open_library(struct load_request *request, const void *address,
                                        const char *name, char **why)
{
    if (is_program(name)) {
        void *program = loader_open(NULL, RTLD_LAZY, NULL);
        return program ? load_again(request, program, why) : fail_no_memory(why);
    }
    struct caller caller;
    struct file file = {0};
    caller_begin(&caller, is_plain_path(name) ? NULL : address);
    enum plugreg_status status = request->flags & PLUGREG_LIBRARY_IF_LOADED
                                     ? open_if_loaded(request, &caller, name, &file, why)
                                 : request->flags & PLUGREG_LIBRARY_PRIVATE_COPY
                                     ? open_copy(request, &caller, name, &file, why)
                                     : open_in_place(request, &caller, name, &file, why);
    file_close(&file);
    search_cache_release(&request->cache);
    caller_end(&caller);
    return status;
}

static enum plugreg_status check_request(const char *name, unsigned flags, char **why)
{
    if (flags & ~ALL_FLAGS)
        return plugreg_fail(why, PLUGREG_INVALID, "%s: the flags %#x are not known", name,
                            flags & ~ALL_FLAGS);
    if (!*name)
        return plugreg_fail(why, PLUGREG_INVALID, "a library needs a name");
    if (!process_loader_usable())
        return plugreg_fail(why, PLUGREG_UNAVAILABLE,
                            "%s cannot be loaded: this process was forked while another thread was "
                            "in the dynamic loader",
                            name);
    return PLUGREG_OK;
}

static enum plugreg_status log_open(const struct plugreg_library *library, const char *name)
{
    struct plugreg_library_info info = plugreg_library_describe(library);
    const struct copy *copy = library->copy;
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, name, "opened %s%s%s%s%s%s",
                copy ? "a private copy of " : "", info.path, copy ? " as " : "",
                copy ? copy->name : "", info.stays ? "; it will stay mapped: " : "",
                info.stays ? info.stays : "");
    return PLUGREG_OK;
}

enum plugreg_status library_open_for(struct copy_owner owner, const void *caller, const char *name,
                                     unsigned flags, struct plugreg_library **library, char **why)
{
    if (library)
        *library = NULL;
    if (!name || !library)
        return fail_null(why, "plugreg_library_open");
    enum plugreg_status status = check_request(name, flags, why);
    cancellation_defer();
    if (!status)
        status =
            open_library(&(struct load_request){.flags = flags, .owner = owner, .library = library},
                         caller, name, why);
    cancellation_allow();
    return *library ? log_open(*library, name) : status;
}

enum plugreg_status library_pack(const void *address, const char *name, int *parcel, char **why)
{
    enum plugreg_status status = check_request(name, 0, why);
    if (status || is_program(name))
        return status ? status : parcel_of_name(name, parcel, why);
    struct caller caller;
    struct search_cache cache = {0};
    struct file file = {0};
    caller_begin(&caller, is_plain_path(name) ? NULL : address);
    if (!(status = find_file_to_copy(&caller, name, &cache, &file, why)) &&
        !(status = load_check_for_copy(&file, why)))
        status = parcel_of_file(&file, parcel, why);
    file_close(&file);
    search_cache_release(&cache);
    caller_end(&caller);
    return status;
}

enum plugreg_status library_open_parcel(struct copy_owner owner, int parcel,
                                        const struct parcel_label *label, unsigned flags,
                                        struct plugreg_library **library, char **why)
{
    *library = NULL;
    if (flags & PLUGREG_LIBRARY_IF_LOADED)
        return plugreg_fail(why, PLUGREG_INVALID,
                            "%s cannot be broadcast to a slot that takes only loaded libraries",
                            label->source);
    struct load_request request = {
        .flags = flags | PLUGREG_LIBRARY_PRIVATE_COPY, .owner = owner, .library = library};
    struct file file = {0};
    enum plugreg_status status = check_request(label->source, flags, why);
    if (!status && !(status = parcel_open(parcel, label, &file, why)))
        status = load_copy(&request, &file, false, why);
    file_close(&file);
    search_cache_release(&request.cache);
    return *library ? log_open(*library, label->source) : status;
}

enum plugreg_status plugreg_library_open_from(const void *caller, const char *name, unsigned flags,
                                              struct plugreg_library **library, char **why)
{
    return library_open_for((struct copy_owner){0}, caller, name, flags, library, why);
}

static enum plugreg_status locate(const void *address, const char *name, char **path, char **why)
{
    if (is_program(name))
        return (*path = path_of_program()) ? PLUGREG_OK : file_fail(name, errno, why);
    struct caller caller;
    struct search_cache cache = {0};
    struct file file = {0};
    caller_begin(&caller, address);
    struct namesake namesake;
    namesake_find(&namesake, &caller, name);
    enum plugreg_status status = PLUGREG_OK;
    if (namesake.handle) /* whose file need not be there any more */
        loader_close(namesake.handle);
    else
        status = find_file(&caller, name, &namesake, FILE_TO_CHECK, &cache, &file, why);
    if (!status && !(*path = path_absolute(file.path ? file.path : namesake.object.name)))
        status = file_fail(name, errno, why);
    file_close(&file);
    search_cache_release(&cache);
    caller_end(&caller);
    return status;
}

enum plugreg_status plugreg_library_locate_from(const void *caller, const char *name, char **path,
                                                char **why)
{
    if (path)
        *path = NULL;
    if (!name || !path)
        return fail_null(why, "plugreg_library_locate_from");
    enum plugreg_status status = check_request(name, 0, why);
    cancellation_defer();
    if (!status)
        status = locate(caller, name, path, why);
    cancellation_allow();
    return status;
}
