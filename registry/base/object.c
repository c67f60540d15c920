#include "registry/base/object.h"

#include "atomics/publish.h"

#include <sys/mman.h>
#include <unistd.h>

const ElfW(Phdr) *object_segment(const struct dl_phdr_info *object, const void *address,
                                 size_t size)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        ElfW(Addr) offset = (ElfW(Addr))address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return segment;
    }
    return NULL;
}

bool object_contains(const struct dl_phdr_info *object, const void *address)
{
    return object_segment(object, address, 1);
}

void *object_find_in_data(const struct dl_phdr_info *object, const struct data_search *search,
                          void *user)
{
    size_t step = search->step;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + (search->with_bss ? segment->p_memsz : segment->p_filesz);
        for (size_t at = (segment->p_vaddr + step - 1) / step * step; at + search->size <= end;
             at += step)
            if (search->matches((void *)(object->dlpi_addr + at), user))
                return (void *)(object->dlpi_addr + at);
    }
    return NULL;
}

/* The loader rounds both ends of that segment down to a page (_dl_protect_relro). */
static bool was_made_read_only(const struct dl_phdr_info *object, ElfW(Addr) page_end)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            return start < page_end && page_end <= start + segment->p_memsz;
    }
    return false;
}

bool object_change_import(const struct dl_phdr_info *object, void **import, void *address)
{
    size_t size = (size_t)getpagesize();
    char *page = (char *)import - (ElfW(Addr))import % size;
    bool is_read_only = was_made_read_only(object, (ElfW(Addr))page + size);
    if (is_read_only && mprotect(page, size, PROT_READ | PROT_WRITE))
        return false;
    PUBLISH(*import, address);
    if (is_read_only)
        mprotect(page, size, PROT_READ);
    return true;
}
