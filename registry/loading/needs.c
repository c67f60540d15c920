/* Walks a library's DT_NEEDED entries as the loader would, breadth first. */
#include "registry/loading/needs.h"

#include "atomics/name_table.h"
#include "registry/base/array.h"
#include "registry/base/failure.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/tokens.h"

#include <gnu/lib-names.h>
#include <stdlib.h>

static bool answers_to(const struct need *need, const char *name)
{
    return (need->name && !strcmp(need->name, name)) ||
           (need->soname && !strcmp(need->soname, name));
}

struct need *needs_find(struct need *first, const char *name)
{
    while (first && !answers_to(first, name))
        first = first->next;
    return first;
}

enum plugreg_status needs_search(const struct need *by, struct search search, struct file *file,
                                 char **why)
{
    if (strchr(search.name, '/'))
        return file_open(file, search.name, FILE_TO_CHECK, why);
    struct own_folders own = {0};
    for (; by; by = by->needed_by)
        own_folders_add(&own, &by->file->elf, by->file->path);
    own_folders_add_program(&own);
    search.own = &own;
    enum plugreg_status status = search_folders(&search, file, why);
    own_folders_free(&own);
    return status;
}

struct listing_of_needs {
    struct need *first;
    struct search_cache *cache;
    /* The hashes of the loaded libraries' sonames and paths. Without them, only more is checked. */
    uint64_t *loaded;
    size_t loaded_count;
};

static int note_loaded(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct listing_of_needs *list = user;
    struct elf elf = elf_of_object(object);
    const char *name =
        elf.dynamic_count && elf.soname ? elf_string(&elf, elf.soname) : object->dlpi_name;
    uint64_t *loaded = array_with_room(list->loaded, list->loaded_count, sizeof *loaded);
    if (loaded)
        (list->loaded = loaded)[list->loaded_count++] = name_hash_long(name, strlen(name));
    return !loaded;
}

static bool is_loaded(struct listing_of_needs *list, const char *name)
{
    if (!list->loaded)
        loader_visit_objects(note_loaded, list);
    uint64_t hash = name_hash_long(name, strlen(name));
    for (size_t i = 0; i < list->loaded_count; i++)
        if (list->loaded[i] == hash)
            return true;
    return dependency_find(name);
}

static enum plugreg_status add(struct listing_of_needs *list, struct need *by, const char *written,
                               char **why)
{
    if (!*written || !strcmp(written, LIBC_SO) || needs_find(list->first, written) ||
        is_loaded(list, written))
        return PLUGREG_OK;
    char *name = tokens_expand(written, by->file->path);
    if (name && strcmp(name, written) != 0 && needs_find(list->first, name)) {
        free(name);
        return PLUGREG_OK;
    }
    struct need *need = name ? malloc(sizeof *need) : NULL, *last = by;
    if (!need) {
        free(name);
        return fail_no_memory(why);
    }
    while (last->next)
        last = last->next;
    last->next = need;
    *need = (struct need){.needed_by = by, .name = name};
    need->status = needs_search(by, (struct search){.name = name, .cache = list->cache},
                                &need->own_file, &need->why);
    need->file = need->status ? NULL : &need->own_file;
    need->soname = need->file ? elf_text(&need->file->elf, DT_SONAME) : NULL;
    if (need->status == PLUGREG_NO_MEMORY || (need->status && !need->why))
        return fail_no_memory(why);
    if (need->status == PLUGREG_SYSTEM)
        return plugreg_fail(why, PLUGREG_SYSTEM, "%s", need->why);
    return PLUGREG_OK;
}

enum plugreg_status needs_list(struct file *library, struct search_cache *cache, struct need *first,
                               char **why)
{
    *first = (struct need){.file = library, .soname = elf_text(&library->elf, DT_SONAME)};
    struct listing_of_needs list = {.first = first, .cache = cache};
    enum plugreg_status status = PLUGREG_OK;
    for (struct need *by = first; by && !status; by = by->next) {
        size_t cursor = 0;
        for (const char *name;
             by->file && !status && (name = elf_next_needed(&by->file->elf, &cursor));)
            status = add(&list, by, name, why);
        if (!status && by->file && by->file->elf.error)
            status = file_fail(by->file->path, by->file->elf.error, why);
    }
    free(list.loaded);
    return status;
}

void needs_free(struct need *first)
{
    while (first->next) {
        struct need *need = first->next;
        first->next = need->next;
        file_close(&need->own_file);
        free(need->why);
        free(need->name);
        free(need);
    }
}

void needs_describe(const struct need *need, char **why)
{
    if (!need->needed_by) {
        plugreg_fail(why, PLUGREG_OK, "%s was found, but", need->file->path);
        return;
    }
    needs_describe(need->needed_by, why);
    plugreg_why_append(why, " needs %s, which", need->name);
}

enum plugreg_status needs_fail(const struct need *need, char **why)
{
    needs_describe(need, why);
    plugreg_why_append(why, need->status == PLUGREG_NOT_FOUND ? " was not: %s" : " is unusable: %s",
                       need->why);
    return PLUGREG_MISSING_DEPENDENCY;
}

static bool is_other_build(const struct dependency *loaded, struct file *file)
{
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    elf_build_id(&file->elf, build_id);
    struct timespec changed = file->info.st_ctim, then = loaded->loaded_at;
    if (*build_id || *loaded->build_id)
        return strcmp(build_id, loaded->build_id) != 0;
    return strcmp(file->path, loaded->path) != 0 || changed.tv_sec > then.tv_sec ||
           (changed.tv_sec == then.tv_sec && changed.tv_nsec > then.tv_nsec);
}

static void warn_of_older_dependencies(const struct need *library, struct search_cache *cache)
{
    struct elf *elf = &library->file->elf;
    size_t cursor = 0;
    bool has_own_folders = elf_value(elf, DT_RUNPATH) || elf_value(elf, DT_RPATH);
    for (const char *name; has_own_folders && (name = elf_next_needed(elf, &cursor));) {
        const struct dependency *loaded = dependency_find(name);
        struct file own;
        if (!loaded ||
            needs_search(library, (struct search){.name = name, .cache = cache}, &own, NULL))
            continue;
        if (is_other_build(loaded, &own))
            plugreg_log(NULL, PLUGREG_LOG_WARNING, "",
                        "%s will not run with %s, but with the build that is loaded from %s (%s); "
                        "give each version of it a soname of its own, or restart the process",
                        library->file->path, own.path, loaded->path, loaded->reason);
        file_close(&own);
    }
}

/*
 * Only a truncated file, or one that is no regular file, is refused here. Any other failure is left
 * to the loader, whose search has the last word.
 */
enum plugreg_status needs_check(struct file *library, struct search_cache *cache, char **why)
{
    struct need first;
    enum plugreg_status status = needs_list(library, cache, &first, why);
    for (const struct need *need = first.next; need && !status; need = need->next)
        if (need->status == PLUGREG_TRUNCATED || need->status == PLUGREG_NOT_A_FILE)
            status = needs_fail(need, why);
    needs_free(&first);
    if (!status)
        warn_of_older_dependencies(&first, cache);
    return status;
}
