#include "registry/loading/search.h"

#include "registry/base/failure.h"
#include "registry/loading/hwcaps.h"
#include "registry/loading/ld_cache.h"
#include "registry/loading/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each try_ function returns true once the search is over. */
struct attempt {
    const char *name;
    enum file_use use;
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

static bool try_path(struct attempt *attempt, const char *path)
{
    char *why = NULL;
    enum plugreg_status status = file_open(attempt->file, path, attempt->use, &why);
    /* A folder that we may not enter does not show that the file is there. */
    bool absent =
        status == PLUGREG_NOT_FOUND || (status == PLUGREG_UNREADABLE && access(path, F_OK));
    bool over = !absent && status != PLUGREG_WRONG_ARCHITECTURE && status != PLUGREG_UNREADABLE;
    plugreg_log(NULL, PLUGREG_LOG_DEBUG, attempt->name, "trying %s: %s", path,
                plugreg_status_text(status));
    if (over || (!absent && attempt->status == PLUGREG_NOT_FOUND)) {
        free(attempt->why);
        attempt->why = why;
        attempt->status = status;
    } else {
        free(why);
    }
    return over;
}

static bool try_folder(struct attempt *attempt, const char *folder)
{
    char path[PATH_MAX + sizeof "/glibc-hwcaps/x86-64-v4/" + NAME_MAX];
    if (strlen(folder) >= PATH_MAX)
        return false;
    char *end = stpcpy(stpcpy(path, *folder ? folder : "."), "/");
    char *level_start = stpcpy(end, "glibc-hwcaps/");
    const char *const *level = hwcaps_levels();
    for (bool present = *level && !access(path, F_OK); present && *level; level++) {
        stpcpy(stpcpy(stpcpy(level_start, *level), "/"), attempt->name);
        if (try_path(attempt, path))
            return true;
    }
    stpcpy(end, attempt->name);
    return try_path(attempt, path);
}

static bool try_list(struct attempt *attempt, const char *list)
{
    if (!list || !*list)
        return false;
    char *copy = strdup(list), *rest = copy;
    bool over = !copy && end_with_error(attempt, list, ENOMEM);
    while (rest && !over)
        over = try_folder(attempt, strsep(&rest, ":"));
    free(copy);
    return over;
}

/* As the loader does it: ldconfig replaces the file and never rewrites it. Returns an errno. */
static int map_cache(struct search_cache *cache)
{
    int descriptor = open(LD_CACHE_PATH, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || errno == EACCES ? 0 : errno;
    struct stat info;
    int error = fstat(descriptor, &info) ? errno : 0;
    if (!error && info.st_size) {
        char *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            error = errno;
        else
            *cache = (struct search_cache){bytes, (size_t)info.st_size};
    }
    close(descriptor);
    return error;
}

void search_cache_release(struct search_cache *cache)
{
    if (cache->bytes)
        munmap(cache->bytes, cache->size);
}

static bool try_cache(struct attempt *attempt, struct search_cache *cache)
{
    int error = cache->bytes ? 0 : map_cache(cache);
    if (error)
        return end_with_error(attempt, LD_CACHE_PATH, error);
    for (const char *const *level = hwcaps_levels();; level++) {
        size_t cursor = 0;
        const char *path;
        while ((path = ld_cache_next(cache->bytes, cache->size, attempt->name, *level, &cursor)))
            if (try_path(attempt, path))
                return true;
        if (!*level)
            return false;
    }
}

static bool try_folders(struct attempt *attempt, const Dl_serinfo *folders, size_t from, size_t to)
{
    const Dl_serpath *folder = folders->dls_serpath;
    for (size_t i = from; i < to; i++)
        if (try_folder(attempt, folder[i].dls_name))
            return true;
    return false;
}

const void *search_plain_caller(void)
{
    return gnu_get_libc_version();
}

/* dlinfo does not say which folders are the defaults. They come last, the C library's first. */
static size_t find_defaults(const Dl_serinfo *folders)
{
    struct loaded_object libc;
    if (!loader_identify(search_plain_caller(), &libc))
        return folders->dls_cnt;
    size_t length = path_folder_length(libc.name);
    const Dl_serpath *folder = folders->dls_serpath;
    for (size_t i = folders->dls_cnt; i--;)
        if (!strncmp(folder[i].dls_name, libc.name, length) && !folder[i].dls_name[length])
            return i;
    return folders->dls_cnt;
}

static void say_not_found(const struct search *search, const Dl_serinfo *folders, size_t defaults,
                          char **why)
{
    plugreg_fail(why, PLUGREG_NOT_FOUND, "%s was not found in ", search->name);
    if (search->rpath && *search->rpath)
        plugreg_why_append(why, "%s, ", search->rpath);
    const Dl_serpath *folder = folders->dls_serpath;
    for (size_t i = 0; i < defaults; i++)
        plugreg_why_append(why, "%s, ", folder[i].dls_name);
    if (search->runpath && *search->runpath)
        plugreg_why_append(why, "%s, ", search->runpath);
    plugreg_why_append(why, "ld.so.cache or the system's folders");
    if (why && !access(search->name, F_OK))
        plugreg_why_append(why, "; for the one in the working directory, write ./%s", search->name);
}

enum plugreg_status search_folders(const struct search *search, struct file *file, char **why)
{
    *file = (struct file){0};
    if (strlen(search->name) > NAME_MAX)
        return plugreg_fail(why, PLUGREG_LIMIT, "%s is longer than the %d bytes of a file name",
                            search->name, NAME_MAX);
    Dl_serinfo *folders = loader_search_folders(search->caller);
    if (!folders)
        return fail_no_memory(why);
    size_t defaults = find_defaults(folders);
    struct attempt attempt = {search->name, search->use, file, PLUGREG_NOT_FOUND, NULL};
    bool over = try_list(&attempt, search->rpath) || try_folders(&attempt, folders, 0, defaults) ||
                try_list(&attempt, search->runpath) || try_cache(&attempt, search->cache) ||
                try_folders(&attempt, folders, defaults, folders->dls_cnt);
    if (!over && attempt.status == PLUGREG_NOT_FOUND)
        say_not_found(search, folders, defaults, why);
    else if (attempt.status && why)
        *why = attempt.why;
    else
        free(attempt.why);
    free(folders);
    return attempt.status;
}
