#include "registry/loading/loader.h"

#include "atomics/process.h"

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

struct search {
    const void *address;
    struct dl_phdr_info *found;
};

static int match_address(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    const struct search *search = user;
    if (!object_contains(object, search->address))
        return 0;
    *search->found = *object;
    return 1;
}

bool loader_find_object(const void *address, struct dl_phdr_info *object)
{
    return loader_visit_objects(match_address, &(struct search){address, object});
}
