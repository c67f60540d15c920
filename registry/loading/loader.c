#include "registry/loading/loader.h"

#include "atomics/name_table.h"
#include "atomics/process.h"
#include "registry/loading/elf.h"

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
    dlclose(handle);
    process_loader_leave();
}

void *loader_symbol(void *handle, const char *name)
{
    process_loader_enter();
    void *address = dlsym(handle, name);
    if (!address)
        dlerror();
    process_loader_leave();
    return address;
}

int loader_visit_objects(int (*visit)(struct dl_phdr_info *object, size_t size, void *user),
                         void *user)
{
    if (!process_loader_usable())
        return 0;
    process_loader_enter();
    int result = dl_iterate_phdr(visit, user);
    process_loader_leave();
    return result;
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
    struct dl_phdr_info *found;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct address_search *search = user;
    if (!object_contains(object, search->address))
        return 0;
    *search->found = *object;
    return 1;
}

bool loader_find_object(const void *address, struct dl_phdr_info *object)
{
    return loader_visit_objects(match_address, &(struct address_search){address, object});
}

const void *loader_describe(void *handle, struct dl_phdr_info *object)
{
    struct link_map *map;
    process_loader_enter();
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    loader_find_object(map->l_ld, object);
    process_loader_leave();
    return map->l_ld;
}

Dl_serinfo *loader_search_folders(const void *caller)
{
    Dl_info unused;
    Dl_serinfo size, *folders = NULL;
    void *map; /* which is what glibc's handles are */
    process_loader_enter();
    if (!caller || !dladdr1(caller, &unused, &map, RTLD_DL_LINKMAP))
        map = dlopen(NULL, RTLD_LAZY);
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
    const char *soname = elf_text(&elf, DT_SONAME);
    return soname && !strcmp(soname, name);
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
