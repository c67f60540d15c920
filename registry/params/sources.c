/* Chooses a set's files, reads them, and publishes them. */
#include "registry/params/sources.h"

#include "registry/base/failure.h"
#include "registry/params/members.h"
#include "registry/process/environment.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

static const struct plugreg_sources *sources_of(const struct set *set)
{
    const struct sources *sources = FOLLOW(set->sources);
    return sources ? &sources->given : &set->declared_sources;
}

const char *environment_get(const struct set *set, const char *name)
{
    const struct plugreg_sources *sources = sources_of(set);
    return sources->environment ? sources->environment(sources->user, name) : process_getenv(name);
}

bool environment_may_be_walked(const struct set *set)
{
    return !FOLLOW(set->frozen) && !getauxval(AT_SECURE);
}

bool environment_is_process_own(const struct set *set)
{
    return !sources_of(set)->environment && environment_may_be_walked(set);
}

void environment_note_for(const struct set *set)
{
    if (!sources_of(set)->environment && !FOLLOW(set->frozen))
        environment_note();
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static struct places choose_places(const struct set *set)
{
    const struct plugreg_sources *sources = sources_of(set);
    struct places places = {.system = unless_empty(sources->system_file),
                            .user = unless_empty(sources->user_file),
                            .named = unless_empty(environment_get(set, set->conf_variable))};
    if (getauxval(AT_SECURE) || (set->nccl_order && places.named))
        places.user = NULL;
    if (places.user && *places.user != '/')
        places.home = unless_empty(process_getenv("HOME"));
    return places;
}

static bool same_places(const struct places *a, const struct places *b)
{
    return same_text(a->system, b->system) && same_text(a->user, b->user) &&
           same_text(a->home, b->home) && same_text(a->named, b->named);
}

static const char *user_path(struct pool *pool, const struct places *places)
{
    if (!places->user || *places->user == '/')
        return places->user;
    const char *inside = places->user + (strncmp(places->user, "~/", 2) ? 0 : 2);
    return places->home ? pool_format(pool, "%s/%s", places->home, inside) : NULL;
}

/* A relative name keeps meaning the file that it meant when it was first read. */
static const char *locate(struct pool *pool, const char *path, const struct conf *earlier)
{
    char folder[PATH_MAX];
    if (earlier && same_text(earlier->path, path))
        return pool_copy(pool, earlier->location);
    if (*path == '/' || !getcwd(folder, sizeof folder))
        return path;
    return pool_format(pool, "%s/%s", folder, path);
}

uint64_t files_next_serial(void)
{
    static uint64_t serials;
    writer_lock();
    uint64_t serial = ++serials;
    writer_unlock();
    return serial;
}

struct files *files_load(const struct set *set, struct pool *pool, bool choose_again)
{
    const struct files *earlier = FOLLOW(set->files);
    bool chooses = choose_again || !earlier;
    struct places places = chooses ? choose_places(set) : earlier->places;
    /*
     * Refresh the snapshot that our own threads use. Otherwise a first read on one of them would go
     * back to the files that were named before.
     */
    if (chooses && (places.home || environment_is_process_own(set)))
        environment_note();
    places = (struct places){pool_copy(pool, places.system), pool_copy(pool, places.user),
                             pool_copy(pool, places.home), pool_copy(pool, places.named)};
    const char *paths[FILE_LAYERS] = {places.system, user_path(pool, &places), places.named};
    struct files *files = pool_alloc(pool, sizeof *files);
    if (!files)
        return NULL;
    *files = (struct files){
        .pool = pool, .prefix = set->prefix, .serial = files_next_serial(), .places = places};
    for (unsigned i = 0; i < FILE_LAYERS; i++) {
        if (!paths[i])
            continue;
        files->at[i] = (struct conf){
            .path = paths[i],
            .location = locate(pool, paths[i], earlier ? &earlier->at[i] : NULL),
            .layer = PLUGREG_LAYER_SYSTEM_FILE + i,
            .prefix = set->prefix,
            .first_wins = set->nccl_order,
        };
        enum plugreg_status status =
            pool_failed(pool) ? PLUGREG_NO_MEMORY : conf_load(&files->at[i], pool);
        if (status == PLUGREG_NO_MEMORY)
            return NULL;
        files->may_pass |= status != PLUGREG_LIMIT && plugreg_status_may_pass(status);
    }
    return pool_failed(pool) ? NULL : files;
}

void files_publish_locked(struct set *set, struct files *files)
{
    struct files *old = set->files;
    PUBLISH(set->files, files);
    if (old)
        pool_retire_locked(old->pool);
    set_outdate_locked(set);
}

bool files_are_current(const struct set *set, const struct files *files)
{
    if (!files || FOLLOW(set->frozen))
        return files;
    struct places places = choose_places(set);
    return !files->may_pass && same_places(&files->places, &places);
}

const struct files *files_current(struct set *set)
{
    for (;;) {
        const struct files *old = FOLLOW(set->files);
        if (files_are_current(set, old))
            return old;
        struct pool *pool = pool_create();
        struct files *files = files_load(set, pool, true);
        writer_lock();
        bool first = files && set->files == old;
        if (first)
            files_publish_locked(set, files);
        writer_unlock();
        if (first) {
            struct plugreg *registry = FOLLOW(set->logging);
            files_log_problems(registry, set, files);
            if (registry)
                watches_extend(registry);
            return files;
        }
        pool_free(pool);
        if (!files)
            return NULL;
    }
}

void files_log_problems(const struct plugreg *registry, const struct set *set,
                        const struct files *files)
{
    for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++) {
        if (file->is_old)
            continue;
        if (file->path)
            plugreg_log(registry, PLUGREG_LOG_DEBUG, set->name, "%s: %zu settings", file->path,
                        file->names.count);
        FOR_EACH (problem, file->problems)
            plugreg_log(registry, PLUGREG_LOG_WARNING, set->name, "%s", problem->message);
        skipped_lines_log(registry, set, file);
    }
}

void files_report_errors(const struct files *files, struct report *report)
{
    for (const struct conf *file = files->at; file < files->at + FILE_LAYERS; file++)
        FOR_EACH (problem, file->problems)
            if (problem->is_error)
                report_add(report, files->may_pass ? PLUGREG_SYSTEM : PLUGREG_BAD_VALUE, "%s",
                           problem->message);
}

enum plugreg_status plugreg_params_set_sources(struct plugreg_params *handle,
                                               const struct plugreg_sources *theirs, char **why)
{
    if (!handle)
        return fail_null(why, __func__);
    struct plugreg_sources given;
    enum plugreg_status status = plugreg_options_copy(&given, sizeof given, theirs, why);
    if (status)
        return status;
    struct set *set = set_of(handle);
    if (!set)
        return fail_no_memory(why);
    struct pool *pool = pool_create();
    const struct plugreg_sources *declared = &set->declared_sources;
    given.system_file =
        given.system_file ? pool_copy(pool, given.system_file) : declared->system_file;
    given.user_file = given.user_file ? pool_copy(pool, given.user_file) : declared->user_file;
    struct sources *sources = pool_alloc(pool, sizeof *sources);
    if (!sources) {
        pool_free(pool);
        return fail_no_memory(why);
    }
    *sources =
        (struct sources){given, host_of(PLUGREG_CODE_ADDRESS(given.environment), NULL), pool};
    struct visit visit;
    status = gate_enter(&visit, set, PLUGREG_GATE_NESTS, "a change of the same parameters", why);
    if (status) {
        pool_free(pool);
        return status;
    }
    writer_lock();
    struct sources *old = set->sources;
    PUBLISH(set->sources, sources);
    set->value_changes++;
    if (old)
        pool_retire_locked(old->pool);
    set_outdate_locked(set);
    gate_leave_locked(&visit);
    writer_unlock();
    return PLUGREG_OK;
}

enum plugreg_status
plugreg_params_visit_foreign(struct plugreg_params *handle,
                             void (*visit)(void *user, const struct plugreg_setting *setting),
                             void *user, char **why)
{
    if (!handle || !visit)
        return fail_null(why, __func__);
    struct set *set = set_of(handle);
    struct plugreg_guard guard = plugreg_read_begin();
    const struct files *files = set ? files_current(set) : NULL;
    char where[WHERE_MAX];
    for (size_t i = 0; files && i < FILE_LAYERS; i++) {
        FOR_EACH (found, files->at[i].settings) {
            if (found->lost || set_declares(set, found->name.text))
                continue;
            struct plugreg_setting setting = conf_setting_show(&files->at[i], found, where);
            visit(user, &setting);
        }
    }
    plugreg_read_end(guard);
    return files ? PLUGREG_OK : fail_no_memory(why);
}
