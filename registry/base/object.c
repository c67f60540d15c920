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
