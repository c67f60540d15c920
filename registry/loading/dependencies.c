/*
 * A dependency is never unloaded: we cannot see what it leaves in the process, and it is often a
 * runtime with threads of its own, such as libgomp.
 */
#include "registry/loading/dependencies.h"

#include "registry/loading/loader.h"
#include "registry/process/writer_lock.h"

#include <plugreg/log.h>

#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct dependency {
    struct dependency *next;
    void *handle;
    char *path, *reason; /* NULL if the process had it before */
    char build_id[ELF_BUILD_ID_TEXT_SIZE];
    char name[]; /* as in DT_NEEDED */
};

static struct dependency *kept; /* under the writer lock; it only grows */

static bool is_kept_locked(const char *name, const void *handle)
{
    const struct dependency *dependency = kept;
    while (dependency && dependency->handle != handle && strcmp(dependency->name, name) != 0)
        dependency = dependency->next;
    return dependency;
}

bool dependency_is_kept(const char *name)
{
    if (!strcmp(name, LIBC_SO))
        return true;
    writer_lock();
    bool found = is_kept_locked(name, NULL);
    writer_unlock();
    return found;
}

struct pair {
    const void *first, *second;
};

static int compare_age(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct pair *pair = user;
    return object_contains(object, pair->first) ? -1 : object_contains(object, pair->second);
}

/* False if it is on the list already, or if memory ran out, which costs only the listing. */
static bool record(const char *name, void *handle, const struct loaded_object *object,
                   const char *needed_by)
{
    struct dependency *dependency = calloc(1, sizeof *dependency + strlen(name) + 1);
    if (!dependency)
        return false;
    dependency->handle = handle;
    stpcpy(dependency->name, name);
    if (needed_by) {
        struct elf elf = elf_of_object(&object->info);
        elf_build_id(&elf, dependency->build_id);
        dependency->path = path_resolve(object->name, -1);
        if (asprintf(&dependency->reason, "it is a dependency of %s", needed_by) < 0)
            dependency->reason = NULL;
    }
    writer_lock();
    bool added = !is_kept_locked(name, handle);
    if (added) {
        dependency->next = kept;
        kept = dependency;
    }
    writer_unlock();
    if (!added) {
        free(dependency->reason);
        free(dependency->path);
        free(dependency);
    }
    return added;
}

static bool keep(const struct plugreg_library *root, const char *name)
{
    if (dependency_is_kept(name))
        return true;
    void *handle = loader_open(name, RTLD_LAZY | RTLD_NOLOAD, NULL); /* and never closed */
    if (!handle)
        return false;
    struct loaded_object object;
    struct pair pair = {root->address, loader_describe(handle, &object)};
    bool came_with_root = loader_visit_objects(compare_age, &pair) < 0;
    if (record(name, handle, &object, came_with_root ? root->path : NULL) && came_with_root) {
        plugreg_log(NULL, PLUGREG_LOG_DEBUG, "", "keeping %s, a dependency of %s", object.name,
                    root->path);
        dependencies_keep(root, &object); /* only to list them: this one holds its own */
    }
    return true;
}

bool dependencies_keep(const struct plugreg_library *image, const struct loaded_object *object)
{
    struct elf elf = elf_of_object(&object->info);
    bool all = true;
    size_t cursor = 0;
    for (const char *name; (name = elf_next_needed(&elf, &cursor));) {
        if (!path_has_origin(name)) {
            all &= keep(image, name);
            continue;
        }
        char *expanded = path_expand_origin(name, object->name);
        all &= expanded && keep(image, expanded);
        free(expanded);
    }
    return all;
}

void dependencies_visit_kept_locked(void (*visit)(const struct plugreg_library_info *info,
                                                  void *user),
                                    void *user)
{
    for (const struct dependency *item = kept; item; item = item->next)
        if (item->path && item->reason)
            visit(&(struct plugreg_library_info){item->path, item->build_id, item->reason}, user);
}
