/* Tries each folder and ld.so.cache in the loader's order, and says where it looked. */
#include "registry/loading/search.h"

#include "atomics/publish.h"
#include "registry/base/failure.h"
#include "registry/loading/hwcaps.h"
#include "registry/loading/ld_cache.h"
#include "registry/loading/listings.h"
#include "registry/loading/loader_setup.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each try_ function returns true once the search is over. */
struct attempt {
    const struct search *search;
    struct file *file;
    enum plugreg_status status; /* the outcome, or else why the first file was passed over */
    char *why;
};

static bool end_with_error(struct attempt *attempt, const char *path, int error)
{
    free(attempt->why);
    attempt->status = file_fail(path, error, &attempt->why);
    return true;
}

static void trace(const struct attempt *attempt, const char *path, enum plugreg_status status)
{
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, attempt->search->name, "trying %s: %s", path,
                plugreg_status_text(status));
}

static bool try_path(struct attempt *attempt, const char *path)
{
    const struct search *search = attempt->search;
    char *why = NULL;
    enum plugreg_status status = file_open(attempt->file, path, search->use, &why);
    if (search->accepts && (status || !search->accepts(attempt->file, search->user))) {
        file_close(attempt->file);
        status = PLUGREG_NOT_FOUND;
    }
    /* A folder that we may not enter does not show that the file is there. */
    bool absent =
        status == PLUGREG_NOT_FOUND || (status == PLUGREG_UNREADABLE && access(path, F_OK));
    bool over = !absent && status != PLUGREG_WRONG_ARCHITECTURE && status != PLUGREG_UNREADABLE;
    trace(attempt, path, status);
    if (over || (!absent && attempt->status == PLUGREG_NOT_FOUND)) {
        free(attempt->why);
        attempt->why = why;
        attempt->status = status;
    } else {
        free(why);
    }
    return over;
}

/* `end` is that of `path`, after a slash. The deepest subfolders come first. */
static bool try_legacy(struct attempt *attempt, char *path, char *end, const char *const *names)
{
    for (char *inner = stpcpy(stpcpy(end, *names), "/");; names++) {
        if (!names[1]) {
            stpcpy(inner, attempt->search->name);
            return try_path(attempt, path);
        }
        if (try_legacy(attempt, path, inner, names + 1))
            return true;
    }
}

static bool has_subfolders(struct listing *listing)
{
    bool has_any = *hwcaps_levels() && listing_has_subfolder(listing, "glibc-hwcaps");
    struct legacy_hwcaps legacy = hwcaps_legacy();
    for (const char *const *name = legacy.names; *name && !has_any; name++)
        has_any = listing_has_subfolder(listing, *name);
    return has_any;
}

/* `path` has the folder and a slash, up to `end`. */
static bool try_subfolders(struct attempt *attempt, struct listing *listing, char *path, char *end)
{
    for (const char *const *level = hwcaps_levels();
         *level && listing_has_subfolder(listing, "glibc-hwcaps"); level++) {
        stpcpy(stpcpy(stpcpy(stpcpy(end, "glibc-hwcaps/"), *level), "/"), attempt->search->name);
        if (try_path(attempt, path))
            return true;
    }
    struct legacy_hwcaps legacy = hwcaps_legacy();
    for (const char *const *names = legacy.names; *names; names++)
        if (listing_has_subfolder(listing, *names) && try_legacy(attempt, path, end, names))
            return true;
    return false;
}

/* *is_plain, unless that is NULL, remembers that the folder has no subfolders to search. */
static bool try_folder(struct attempt *attempt, const char *folder, bool *is_plain)
{
    const char *name = attempt->search->name;
    char path[PATH_MAX + 128 + NAME_MAX]; /* with room for the subfolders */
    if (strlen(folder) >= PATH_MAX)
        return false;
    char *end = stpcpy(stpcpy(path, folder), "/");
    struct listing *listing = NULL;
    if (!is_plain || !FOLLOW(*is_plain)) {
        if (!(listing = listings_get(&attempt->search->cache->listings, folder)))
            return end_with_error(attempt, folder, ENOMEM);
        listing->is_plain = listing->is_plain || !has_subfolders(listing);
        if (is_plain)
            PUBLISH(*is_plain, listing->is_plain);
        if (!listing->is_plain && try_subfolders(attempt, listing, path, end))
            return true;
    }
    stpcpy(end, name);
    if (!listing || listing_may_have(listing, name))
        return try_path(attempt, path);
    trace(attempt, path, PLUGREG_NOT_FOUND);
    return false;
}

static bool try_own(struct attempt *attempt, struct folder_list list)
{
    for (char *folder = NULL; (folder = argz_next(list.texts, list.size, folder));)
        if (try_folder(attempt, folder, NULL))
            return true;
    return false;
}

static bool try_environment(struct attempt *attempt)
{
    for (size_t i = 0; i < loader_setup.environment.count; i++)
        if (try_folder(attempt, loader_setup.environment.at[i].dls_name, NULL))
            return true;
    return false;
}

/* These are too large to list. Like the loader, we look for their subfolders only once. */
static bool try_system(struct attempt *attempt)
{
    static bool is_plain[8];
    for (size_t i = 0; i < loader_setup.system.count; i++)
        if (try_folder(attempt, loader_setup.system.at[i].dls_name,
                       i < sizeof is_plain ? &is_plain[i] : NULL))
            return true;
    return false;
}

/* Maps it, as the loader does: ldconfig replaces it and never rewrites it. Returns an errno. */
static int map_cache(struct search_cache *cache)
{
    int descriptor = open(loader_setup.cache_path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || errno == EACCES ? 0 : errno;
    struct stat info;
    int error = fstat(descriptor, &info) ? errno : 0;
    if (!error && info.st_size) {
        char *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            error = errno;
        else
            *cache = (struct search_cache){bytes, (size_t)info.st_size, cache->listings};
    }
    close(descriptor);
    return error;
}

void search_cache_release(struct search_cache *cache)
{
    if (cache->bytes)
        munmap(cache->bytes, cache->size);
    listings_free(cache->listings);
}

static bool is_in_system_folder(const char *path)
{
    for (size_t i = 0; i < loader_setup.system.count; i++) {
        const char *folder = loader_setup.system.at[i].dls_name;
        if (!strncmp(path, folder, strlen(folder)) && path[strlen(folder)] == '/')
            return true;
    }
    return false;
}

static bool try_cache(struct attempt *attempt)
{
    const struct search *search = attempt->search;
    struct search_cache *cache = search->cache;
    int error = cache->bytes ? 0 : map_cache(cache);
    if (error)
        return end_with_error(attempt, loader_setup.cache_path, error);
    for (const char *const *level = hwcaps_levels();; level++) {
        size_t cursor = 0;
        const char *path;
        while ((path = ld_cache_next(cache->bytes, cache->size, search->name, *level, &cursor)))
            if (!(search->own->skips_system && is_in_system_folder(path)) &&
                try_path(attempt, path))
                return true;
        if (!*level)
            return false;
    }
}

static void append_folders(struct folder_list list, char **why)
{
    for (char *folder = NULL; (folder = argz_next(list.texts, list.size, folder));)
        plugreg_why_append(why, "%s, ", folder);
}

static void say_not_found(const struct search *search, char **why)
{
    plugreg_fail(why, PLUGREG_NOT_FOUND, "%s was not found in ", search->name);
    append_folders(search->own->first, why);
    for (size_t i = 0; i < loader_setup.environment.count; i++)
        plugreg_why_append(why, "%s, ", loader_setup.environment.at[i].dls_name);
    append_folders(search->own->later, why);
    plugreg_why_append(why, search->own->skips_system
                                ? "ld.so.cache; -z nodefaultlib rules out the system's folders"
                                : "ld.so.cache or the system's folders");
}

enum plugreg_status search_folders(const struct search *search, struct file *file, char **why)
{
    const struct own_folders *own = search->own;
    *file = (struct file){0};
    if (strlen(search->name) > NAME_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "%s is longer than the %d bytes of a file name",
                            search->name, NAME_MAX);
    if (own->failed)
        return fail_no_memory(why);
    struct attempt attempt = {search, file, PLUGREG_NOT_FOUND, NULL};
    bool over = try_own(&attempt, own->first) || try_environment(&attempt) ||
                try_own(&attempt, own->later) || try_cache(&attempt) ||
                (!own->skips_system && try_system(&attempt));
    if (!over && attempt.status == PLUGREG_NOT_FOUND)
        say_not_found(search, why);
    else if (attempt.status && why)
        *why = attempt.why;
    else
        free(attempt.why);
    return attempt.status;
}
