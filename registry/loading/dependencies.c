/*
 * Records and keeps the dependencies of our libraries. One is never unloaded: we cannot see what it
 * leaves in the process, and it is often a runtime with threads of its own, such as libgomp.
 */
#include "registry/loading/dependencies.h"

#include "registry/base/array.h"
#include "registry/base/pack.h"
#include "registry/loading/tokens.h"
#include "registry/process/writer_lock.h"

#include <plugreg/log.h>

#include <gnu/lib-names.h>

#define REASON "it is a dependency of "

static struct dependency *noted; /* under the writer lock; it grows only at its head */

static struct dependency *first_noted(void)
{
    writer_lock();
    struct dependency *first = noted;
    writer_unlock();
    return first;
}

static void pack_dependency(struct packer *packer, void *record)
{
    struct dependency *dependency = record;
    pack_text(packer, &dependency->path);
    pack_text(packer, &dependency->reason);
    pack_text(packer, &dependency->build_id);
}

struct walk {
    const struct plugreg_library *image;
    struct dl_phdr_info *family; /* the image, and those found so far */
    size_t count;
    struct dependency *found;
};

static void add(struct walk *walk, const struct dl_phdr_info *object)
{
    char reason[sizeof REASON + PATH_MAX], build_id[ELF_BUILD_ID_TEXT_SIZE];
    const char *path = walk->image->path;
    *(char *)mempcpy(stpcpy(reason, REASON), path, strnlen(path, PATH_MAX)) = '\0';
    struct elf elf = elf_of_object(object);
    elf_build_id(&elf, build_id);
    struct dependency dependency = {
        walk->found, object_identity(object), {0}, object->dlpi_name, reason, build_id, NULL};
    clock_gettime(CLOCK_REALTIME, &dependency.loaded_at);
    struct dependency *copy = pack(&dependency, sizeof dependency, pack_dependency);
    walk->found = copy ? copy : walk->found;
}

/* The loader lists new dependencies right after the library that brought them. */
static int visit_object(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct walk *walk = user;
    if (!walk->count && object->dlpi_phdr != walk->image->object.dlpi_phdr)
        return 0;
    bool belongs = !walk->count;
    for (size_t i = 0; i < walk->count && !belongs; i++)
        belongs = object_needs(&walk->family[i], object);
    struct dl_phdr_info *family =
        belongs ? array_with_room(walk->family, walk->count, sizeof *family) : NULL;
    if (!family)
        return 1;
    if (walk->count)
        add(walk, object);
    (walk->family = family)[walk->count++] = *object;
    return 0;
}

static bool is_noted_locked(uint64_t identity)
{
    const struct dependency *dependency = noted;
    while (dependency && dependency->identity != identity)
        dependency = dependency->next;
    return dependency;
}

void dependencies_note(const struct plugreg_library *image)
{
    struct walk walk = {.image = image};
    loader_visit_objects(visit_object, &walk);
    free(walk.family);
    for (struct dependency *dependency = walk.found, *next; dependency; dependency = next) {
        next = dependency->next;
        writer_lock();
        bool is_new = !is_noted_locked(dependency->identity);
        if (is_new) {
            dependency->next = noted;
            noted = dependency;
        }
        writer_unlock();
        if (is_new)
            plugreg_log(NULL, PLUGREG_LOG_DEBUG, "", "keeping %s, a dependency of %s",
                        dependency->path, image->path);
        else
            free(dependency);
    }
}

/* The handles are never closed. Each holds its own needs in turn. */
bool dependencies_hold(const struct plugreg_library *image)
{
    struct elf elf = elf_of_object(&image->object);
    bool all = true;
    size_t cursor = 0;
    for (const char *name; (name = elf_next_needed(&elf, &cursor));) {
        char *expanded = tokens_are_in(name) ? tokens_expand(name, image->source) : NULL;
        if (strcmp(name, LIBC_SO) != 0 &&
            !loader_open(expanded ? expanded : name, RTLD_LAZY | RTLD_NOLOAD, NULL))
            all = false;
        free(expanded);
    }
    return all;
}

const struct dependency *dependency_find(const char *name)
{
    const struct dependency *dependency = first_noted();
    while (dependency && strcmp(basename(dependency->path), name) != 0)
        dependency = dependency->next;
    return dependency;
}

/*
 * This is left until a listing asks. At the load, each step of a path would be one more look-up on
 * a shared file system.
 */
void dependencies_resolve_paths(void)
{
    for (struct dependency *dependency = first_noted(); dependency; dependency = dependency->next) {
        writer_lock();
        bool is_resolved = dependency->real_path;
        writer_unlock();
        char *path = is_resolved ? NULL : path_resolve(dependency->path, -1);
        writer_lock();
        if (!dependency->real_path) {
            dependency->real_path = path;
            path = NULL;
        }
        writer_unlock();
        free(path);
    }
}

void dependencies_visit_locked(void (*visit)(const struct plugreg_library_info *info, void *user),
                               void *user)
{
    for (const struct dependency *item = noted; item; item = item->next)
        visit(&(struct plugreg_library_info){item->real_path ? item->real_path : item->path,
                                             item->build_id, item->reason},
              user);
}
