/* Reloads a registry's settings files when they change. */
#include "registry/params/members.h"
#include "registry/watch/watch.h"

#include <errno.h>
#include <stdlib.h>

/* Under the writer lock. */
struct watched_file {
    struct watched_file *next;
    struct watch *watch;
    struct digest complete; /* the content that its watch last found complete */
    bool is_awaited;        /* the log has said that its writer keeps it open */
    char path[];
};

static struct watched_file *find_locked(const struct plugreg *registry, const char *path)
{
    FOR_EACH (file, registry->watched_files)
        if (!strcmp(file->path, path))
            return file;
    return NULL;
}

/* A device has no digest, and nor has a file that is too large for a set, so those two pass. */
bool watches_vouch_for(const struct plugreg *registry, const struct conf *conf)
{
    writer_lock();
    const struct watched_file *file = find_locked(registry, conf->location);
    bool vouches = !file || digest_equal(file->complete, conf->content) ||
                   file->complete.error == ENODEV || conf->content.error == EFBIG;
    writer_unlock();
    return vouches;
}

/* Each file's watch reloads them all, so a refusal is logged only if it or the files are new. */
static enum plugreg_status reload(struct plugreg *registry, bool only_complete)
{
    char *why = NULL;
    uint64_t read;
    enum plugreg_status status = reload_for_watch(registry, only_complete, &read, &why);
    uint64_t refusal = status ? read + status : 0;
    writer_lock();
    bool is_news = status != PLUGREG_IN_USE && refusal != registry->refused_files;
    if (is_news)
        registry->refused_files = refusal;
    writer_unlock();
    if (status && is_news)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL,
                    "the settings files were not reloaded, and every value stays: %s",
                    message_or_text(why, status));
    free(why);
    return status ? status : reload_slots(registry, true);
}

/* Half of a settings file looks like a whole one, so a writer's close is waited for. */
static enum plugreg_status take_news(void *user, const struct watch_news *news)
{
    struct plugreg *registry = user;
    writer_lock();
    struct watched_file *file = registry->watched_files;
    while (file && file->watch != news->watch)
        file = file->next;
    bool waits = file && news->is_open && !digest_equal(file->complete, news->content);
    char *awaited = waits && !file->is_awaited ? strdup(file->path) : NULL;
    if (file)
        file->is_awaited = waits;
    if (file && !waits)
        file->complete = news->content;
    writer_unlock();
    if (awaited)
        plugreg_log(registry, PLUGREG_LOG_WARNING, NULL,
                    "%s has changed, and will be reloaded once its writer has closed it", awaited);
    free(awaited);
    return file && !waits ? reload(registry, true) : PLUGREG_OK;
}

static enum plugreg_status add(struct plugreg *registry, const struct conf *conf, char **why)
{
    const char *path = conf->location;
    writer_lock();
    struct watched_file *file = find_locked(registry, path);
    /* The set read the file at another time than the watch, and may have got something else. */
    if (file && !digest_equal(file->complete, conf->content))
        watch_forget_locked(file->watch);
    bool wanted = !file && registry->watches_files;
    writer_unlock();
    if (!wanted)
        return PLUGREG_OK;
    file = calloc(1, sizeof *file + strlen(path) + 1);
    if (!file)
        return fail_no_memory(why);
    memcpy(file->path, path, strlen(path) + 1);
    file->complete = conf->content;
    enum plugreg_status status =
        watch_start(registry, path, take_news, registry, &file->watch, why);
    writer_lock();
    wanted = !status && !find_locked(registry, path) && registry->watches_files;
    if (wanted) {
        file->next = registry->watched_files;
        registry->watched_files = file;
        watch_forget_locked(file->watch); /* any news that came before this was ignored */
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
                status = add(registry, &files->at[i], why);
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
                    message_or_text(why, status));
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
        reload(registry, false); /* the files may have changed since they were read */
    return status;
}
