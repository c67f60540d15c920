/* Finds a file as a caller's own dlopen would: with its RPATH, its RUNPATH and its $ORIGIN. */
#include "registry/loading/caller.h"

#include "registry/base/cancellation.h"
#include "registry/base/failure.h"
#include "registry/loading/tokens.h"

#include <plugreg/adapter.h>

#include <argz.h>
#include <stdlib.h>
#include <unistd.h>

/* Any address may stand for a caller. One from plugreg_here is told by its mark. */
__attribute__((no_sanitize("address", "thread"))) static plugreg_call_fn_ *
find_call(const struct dl_phdr_info *object, const void *address)
{
    const volatile struct plugreg_here_ *here = address;
    bool is_readable = (uintptr_t)address % _Alignof(struct plugreg_here_) == 0 &&
                       object_segment(object, address, sizeof *here) &&
                       object_segment(object, address, sizeof *here)->p_flags & PF_R;
    return is_readable && here->mark == PLUGREG_HERE_MARK_ ? here->call : NULL;
}

void caller_begin(struct caller *caller, const void *address)
{
    struct host host = host_of(address, NULL);
    caller->hold = (struct hold){0};
    caller->call = NULL;
    if ((host.identity && !host_hold(&caller->hold, host)) ||
        !loader_identify(address, &caller->object)) {
        caller->object.info = loader_program();
        *caller->object.name = '\0';
    } else if (loader_sees_callers()) {
        caller->call = find_call(&caller->object.info, address);
    }
}

void caller_end(const struct caller *caller)
{
    if (caller->hold.host.identity)
        host_release(&caller->hold);
}

static enum plugreg_status open_with_tokens(const struct caller *caller, const char *name,
                                            enum file_use use, struct file *file, char **why)
{
    char *origin, *path = NULL;
    if (loader_origin(caller->object.name, &origin))
        path = tokens_expand(name, origin);
    enum plugreg_status status =
        !path ? fail_no_memory(why)
        : tokens_origin_is_in(path)
            ? plugreg_fail(why, PLUGREG_NOT_FOUND,
                           "%s was not found: the loader does not expand $ORIGIN there, in a "
                           "setuid or setgid process or without /proc",
                           name)
            : file_open(file, path, use, why);
    free(path);
    free(origin);
    return status;
}

static struct own_folders own_folders_of(const struct caller *caller)
{
    struct own_folders own = {0};
    char *origin = NULL;
    if (!*caller->object.name)
        own_folders_add_program(&own);
    else if (loader_origin(caller->object.name, &origin))
        own_folders_add_loaded(&own, &caller->object.info, origin);
    else
        own.failed = true;
    free(origin);
    return own;
}

enum plugreg_status caller_find(const struct caller *caller, const char *name, enum file_use use,
                                struct search_cache *cache, struct file *file, char **why)
{
    if (strchr(name, '/'))
        return tokens_are_in(name) ? open_with_tokens(caller, name, use, file, why)
                                   : file_open(file, name, use, why);
    struct own_folders own = own_folders_of(caller);
    struct search search = {.name = name, .own = &own, .cache = cache, .use = use};
    enum plugreg_status status = search_folders(&search, file, why);
    if (status == PLUGREG_NOT_FOUND && why && !access(name, F_OK))
        plugreg_why_append(why, "; for the one in the working directory, write ./%s", name);
    own_folders_free(&own);
    return status;
}

struct collection {
    struct folder_list list;
    bool failed;
};

static void collect(void *user, const char *folder)
{
    struct collection *all = user;
    all->failed |= argz_add(&all->list.texts, &all->list.size, folder) != 0;
}

enum plugreg_status plugreg_library_folders(const void *caller, char **folders, size_t *size,
                                            char **why)
{
    struct caller held;
    cancellation_defer();
    caller_begin(&held, caller);
    struct own_folders own = own_folders_of(&held);
    caller_end(&held);
    cancellation_allow();
    struct collection all = {.failed = own.failed};
    own_folders_visit(&own, collect, &all);
    own_folders_free(&own);
    *folders = all.list.texts;
    *size = all.list.size;
    return all.failed ? fail_no_memory(why) : PLUGREG_OK;
}
