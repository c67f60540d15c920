#include "registry/loading/needs.h"

#include "registry/base/failure.h"
#include "registry/loading/dependencies.h"
#include "registry/loading/loader.h"
#include "registry/loading/search.h"

#include <stdio.h>
#include <stdlib.h>

static bool answers_to(const struct need *need, const char *name)
{
    const char *soname = need->file ? elf_text(&need->file->elf, DT_SONAME) : NULL;
    return (need->name && !strcmp(need->name, name)) || (soname && !strcmp(soname, name));
}

struct need *needs_find(struct need *first, const char *name)
{
    while (first && !answers_to(first, name))
        first = first->next;
    return first;
}

/* Adds the folders of one of the file's tags to a list. False if memory ran out. */
static bool add_folders(char **list, struct file *file, long tag)
{
    const char *folders = elf_text(&file->elf, tag);
    if (!folders)
        return true;
    char *expanded = path_expand_origin(folders, file->path), *whole;
    bool added =
        expanded && asprintf(&whole, "%s%s%s", *list ? *list : "", *list ? ":" : "", expanded) >= 0;
    free(expanded);
    if (added) {
        free(*list);
        *list = whole;
    }
    return added;
}

/* A RUNPATH serves one library's own needs. Without one, each RPATH on the way to it applies. */
static enum plugreg_status locate(struct need *need, struct search_cache *cache)
{
    if (strchr(need->name, '/'))
        return file_open(&need->own_file, need->name, FILE_TO_CHECK, &need->why);
    char *rpath = NULL, *runpath = NULL;
    bool complete = add_folders(&runpath, need->needed_by->file, DT_RUNPATH);
    for (const struct need *by = need->needed_by; by && complete && !runpath; by = by->needed_by)
        if (!elf_text(&by->file->elf, DT_RUNPATH))
            complete = add_folders(&rpath, by->file, DT_RPATH);
    struct search search = {need->name, search_plain_caller(), rpath, runpath,
                            cache,      FILE_TO_CHECK};
    enum plugreg_status status = complete ? search_folders(&search, &need->own_file, &need->why)
                                          : fail_no_memory(&need->why);
    free(rpath);
    free(runpath);
    return status;
}

static enum plugreg_status add(struct need *first, struct need *by, const char *written,
                               struct search_cache *cache, char **why)
{
    if (!*written || dependency_is_kept(written))
        return PLUGREG_OK;
    char *name = path_expand_origin(written, by->file->path);
    if (name && (needs_find(first, name) || loader_has(name))) {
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
    need->status = locate(need, cache);
    need->file = need->status ? NULL : &need->own_file;
    if (need->status == PLUGREG_NO_MEMORY || (need->status && !need->why))
        return fail_no_memory(why);
    if (need->status == PLUGREG_SYSTEM)
        return plugreg_fail(why, PLUGREG_SYSTEM, "%s", need->why);
    return PLUGREG_OK;
}

enum plugreg_status needs_list(struct file *library, struct need *first, char **why)
{
    *first = (struct need){.file = library};
    struct search_cache cache = {0};
    enum plugreg_status status = PLUGREG_OK;
    for (struct need *by = first; by && !status; by = by->next) {
        size_t cursor = 0;
        for (const char *name;
             by->file && !status && (name = elf_next_needed(&by->file->elf, &cursor));)
            status = add(first, by, name, &cache, why);
        if (!status && by->file && by->file->elf.error)
            status = file_fail(by->file->path, by->file->elf.error, why);
    }
    search_cache_release(&cache);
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

/* Whether the others are at fault is left to the loader, whose search has the last word. */
enum plugreg_status needs_check(struct file *library, char **why)
{
    struct need first;
    enum plugreg_status status = needs_list(library, &first, why);
    for (const struct need *need = first.next; need && !status; need = need->next)
        if (need->status == PLUGREG_TRUNCATED || need->status == PLUGREG_NOT_A_FILE)
            status = needs_fail(need, why);
    needs_free(&first);
    return status;
}
