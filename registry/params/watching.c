/* Reloads a registry's settings files when they change. */
#include "registry/params/members.h"
#include "registry/watch/watch.h"

#include <stdlib.h>

struct watched_file {
    struct watched_file *next;
    struct watch *watch;
    char path[];
};

static void changed(void *user)
{
    struct plugreg *registry = user;
    char *why = NULL;
    enum plugreg_status status = reload(registry, false, &why);
    if (status)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL,
                    "the settings files were not reloaded, and every value stays: %s",
                    why ? why : plugreg_status_text(status));
    free(why);
}

static bool is_wanted_locked(const struct plugreg *registry, const char *path)
{
    FOR_EACH (file, registry->watched_files)
        if (!strcmp(file->path, path))
            return false;
    return registry->watches_files;
}

static enum plugreg_status add(struct plugreg *registry, const char *path, char **why)
{
    writer_lock();
    bool wanted = is_wanted_locked(registry, path);
    writer_unlock();
    if (!wanted)
        return PLUGREG_OK;
    struct watched_file *file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return fail_no_memory(why);
    memcpy(file->path, path, strlen(path) + 1);
    enum plugreg_status status = watch_start(registry, path, changed, registry, &file->watch, why);
    writer_lock();
    wanted = !status && is_wanted_locked(registry, path);
    if (wanted) {
        file->next = registry->watched_files;
        registry->watched_files = file;
    } else if (!status) {
        watch_stop_locked(file->watch);
    }
    writer_unlock();
    if (!wanted)
        free(file);
    return status;
}

static enum plugreg_status add_all(struct plugreg *registry, char **why)
{
    enum plugreg_status status = PLUGREG_OK;
    struct plugreg_guard guard = plugreg_read_begin();
    MEMBERSHIPS_EACH (membership, registry) {
        const struct files *files = FOLLOW(membership->set->files);
        for (size_t i = 0; !status && i < FILE_LAYERS; i++)
            if (files->at[i].path)
                status = add(registry, files->at[i].location, why);
    }
    plugreg_read_end(guard);
    return status;
}

void watches_extend(struct plugreg *registry)
{
    char *why = NULL;
    enum plugreg_status status = add_all(registry, &why);
    if (status)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL, "a settings file is not watched: %s",
                    why ? why : plugreg_status_text(status));
    free(why);
}

void watches_stop_locked(struct plugreg *registry)
{
    registry->watches_files = false;
    while (registry->watched_files) {
        struct watched_file *file = registry->watched_files;
        registry->watched_files = file->next;
        watch_stop_locked(file->watch);
        free(file);
    }
}

void plugreg_params_unwatch(struct plugreg *registry)
{
    if (!registry)
        return;
    writer_lock();
    watches_stop_locked(registry);
    writer_unlock();
}

enum plugreg_status plugreg_params_watch(struct plugreg *registry, char **why)
{
    if (!registry)
        return fail_null(why, __func__);
    /* Starting afresh also serves a forked child, whose inherited watches are dead. */
    writer_lock();
    watches_stop_locked(registry);
    registry->watches_files = !registry->destroying;
    writer_unlock();
    enum plugreg_status status = add_all(registry, why);
    if (status)
        plugreg_params_unwatch(registry);
    else
        changed(registry); /* the files may have changed since they were read */
    return status;
}
