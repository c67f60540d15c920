#include "registry/base/object.h"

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
