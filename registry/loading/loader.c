#include "registry/loading/loader.h"

#include "atomics/name_table.h"
#include "atomics/thread_sanitizer.h"
#include "registry/loading/elf.h"
#include "registry/process/process.h"

#include <stdlib.h>
#include <string.h>

void *loader_open(const char *name, int mode, char **error)
{
    process_loader_enter();
    void *handle = dlopen(name, mode);
    /* Always read, so that the host's own next dlerror does not report our failure. */
    const char *text = handle ? NULL : dlerror();
    if (error)
        *error = text ? strdup(text) : NULL;
    process_loader_leave();
    return handle;
}

void loader_close(void *handle)
{
    process_loader_enter();
    /* It replaces records of the dependencies that stay. Destructors go unchecked with it. */
    TSAN_LOADER_BEGIN();
    dlclose(handle);
    TSAN_LOADER_END();
    process_loader_leave();
}

void *loader_symbol(void *handle, const char *name)
{
    process_loader_enter();
    void *address = dlsym(handle, name);
    /* Any call that succeeds clears the error. dlerror would translate and format it first. */
    struct link_map *unused;
    if (!address)
        dlinfo(handle, RTLD_DI_LINKMAP, &unused);
    process_loader_leave();
    return address;
}

static int visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user)
{
    process_loader_enter();
    TSAN_LOADER_BEGIN();
    int result = dl_iterate_phdr(visit, user);
    TSAN_LOADER_END();
    process_loader_leave();
    return result;
}

int loader_visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user)
{
    return process_loader_usable() ? visit_objects(visit, user) : 0;
}

bool object_contains(const struct dl_phdr_info *object, const void *address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (ElfW(Addr))address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

uint64_t object_identity(const struct dl_phdr_info *object)
{
    return name_hash_long(object->dlpi_name, strlen(object->dlpi_name)) ^ object->dlpi_addr;
}

struct address_search {
    const void *address;
    struct loaded_object *found;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct address_search *search = user;
    if (!object_contains(object, search->address))
        return 0;
    struct loaded_object *found = search->found;
    found->info = *object;
    found->info.dlpi_name = found->name;
    /* It fits: the loader opened the file by this name. */
    *(char *)mempcpy(found->name, object->dlpi_name, strnlen(object->dlpi_name, PATH_MAX - 1)) = 0;
    return 1;
}

bool loader_identify(const void *address, struct loaded_object *object)
{
    return address &&
           loader_visit_objects(match_address, &(struct address_search){address, object});
}

bool loader_find_object(const void *address, struct dl_phdr_info *object)
{
    struct loaded_object found;
    if (!loader_identify(address, &found))
        return false;
    *object = found.info;
    object->dlpi_name = NULL;
    return true;
}

const void *loader_describe(void *handle, struct loaded_object *object)
{
    struct link_map *map;
    process_loader_enter();
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    TSAN_LOADER_BEGIN();
    const void *address = map->l_ld;
    TSAN_LOADER_END();
    /* Without asking whether the loader is usable: it has just given us this handle. */
    visit_objects(match_address, &(struct address_search){address, object});
    process_loader_leave();
    return address;
}

struct map_search {
    const void *address;
    struct link_map *map; /* any, and then the one that holds the address; or else the first */
};

/* Inside the walk, whose lock keeps the list still. */
static int match_map(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct map_search *search = user;
    while (search->map->l_prev)
        search->map = search->map->l_prev;
    if (!object_contains(object, search->address))
        return 0;
    while (search->map->l_next && search->map->l_name != object->dlpi_name)
        search->map = search->map->l_next;
    return 1;
}

/* Not dladdr1 on the address itself, which would go through all of its library's symbols. */
static struct link_map *find_map(const void *address)
{
    static char anchor;
    Dl_info unused;
    void *own;
    if (!dladdr1(&anchor, &unused, &own, RTLD_DL_LINKMAP))
        return NULL;
    struct map_search search = {address, own};
    visit_objects(match_map, &search);
    return search.map;
}

Dl_serinfo *loader_search_folders(const void *caller)
{
    Dl_serinfo size, *folders = NULL;
    process_loader_enter();
    void *map = find_map(caller); /* which is what glibc's handles are */
    if (map && !dlinfo(map, RTLD_DI_SERINFOSIZE, &size))
        folders = calloc(1, sizeof size + size.dls_size);
    if (folders) {
        *folders = size;
        dlinfo(map, RTLD_DI_SERINFO, folders);
        /* Another thread's dlopen may have dropped folders that do not exist since we counted. */
        const Dl_serpath *folder = folders->dls_serpath;
        while (folders->dls_cnt && !folder[folders->dls_cnt - 1].dls_name)
            folders->dls_cnt--;
    }
    process_loader_leave();
    return folders;
}

static int match_name(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const char *name = user, *slash = strrchr(object->dlpi_name, '/');
    if (!strcmp(object->dlpi_name, name) || (slash && !strcmp(slash + 1, name)))
        return 1;
    struct elf elf = elf_of_object(object);
    return elf.dynamic_count && elf.soname && !strcmp(elf_string(&elf, elf.soname), name);
}

bool loader_has(const char *name)
{
    return loader_visit_objects(match_name, (void *)name);
}

/* Even with RTLD_NOLOAD dlopen searches the disk, so it is asked only when a match is likely. */
void *loader_open_loaded(const char *name)
{
    return loader_has(name) ? loader_open(name, RTLD_LAZY | RTLD_NOLOAD, NULL) : NULL;
}
