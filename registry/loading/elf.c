/* Reads an ELF library's segments, dynamic section, strings, sections and build id. */
#include "registry/loading/elf.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct elf_piece {
    struct elf_piece *next;
    size_t offset, size;
    _Alignas(ElfW(Xword)) unsigned char bytes[];
};

/* Whole blocks, so that walking a list in the file does not take a system call for each step. */
static const struct elf_piece *read_piece(struct elf *elf, size_t offset, size_t size)
{
    enum {
        BLOCK = 1024
    };
    size_t start = offset / BLOCK * BLOCK, end = (offset + size + BLOCK) / BLOCK * BLOCK;
    size = (end < elf->size ? end : elf->size) - start;
    struct elf_piece *piece = malloc(sizeof *piece + size);
    ssize_t got = piece ? pread(elf->descriptor, piece->bytes, size, (off_t)start) : -1;
    if (got < 0 || (size_t)got != size) {
        elf->error = got < 0 ? errno : ENODATA;
        free(piece);
        return NULL;
    }
    *piece = (struct elf_piece){elf->pieces, start, size};
    return elf->pieces = piece;
}

static bool is_within(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

const void *elf_at_offset(struct elf *elf, size_t offset, size_t size, size_t alignment)
{
    if (offset % alignment || !is_within(offset, size, elf->size))
        return NULL;
    if (is_within(offset, size, elf->held))
        return elf->bytes + offset;
    const struct elf_piece *piece = elf->pieces;
    while (piece && !is_within(offset - piece->offset, size, piece->size))
        piece = piece->next;
    if (!piece)
        piece = read_piece(elf, offset, size);
    return piece ? piece->bytes + (offset - piece->offset) : NULL;
}

struct overlap overlap_of(size_t first, size_t first_size, size_t second, size_t second_size)
{
    size_t start = first > second ? first : second;
    size_t end =
        first + first_size < second + second_size ? first + first_size : second + second_size;
    return start < end ? (struct overlap){start - first, start - second, end - start}
                       : (struct overlap){0};
}

bool elf_agrees_with(const struct elf *elf, size_t offset, const unsigned char *bytes, size_t size)
{
    struct overlap both = overlap_of(offset, size, 0, elf->held);
    bool agrees = !memcmp(bytes + both.in_first, elf->bytes + both.in_second, both.size);
    for (const struct elf_piece *piece = elf->pieces; piece && agrees; piece = piece->next) {
        both = overlap_of(offset, size, piece->offset, piece->size);
        agrees = !memcmp(bytes + both.in_first, piece->bytes + both.in_second, both.size);
    }
    return agrees;
}

size_t elf_offset_of(const struct elf *elf, const void *pointer)
{
    for (const struct elf_piece *piece = elf->pieces; piece; piece = piece->next)
        if ((uintptr_t)pointer - (uintptr_t)piece->bytes < piece->size)
            return piece->offset + ((uintptr_t)pointer - (uintptr_t)piece->bytes);
    return (uintptr_t)pointer - (uintptr_t)elf->bytes;
}

static const ElfW(Phdr) *find_segment(const struct elf *elf, ElfW(Addr) address, size_t size)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD &&
            is_within(address - segment->p_vaddr, size, segment->p_filesz))
            return segment;
    }
    return NULL;
}

const void *elf_at_address(struct elf *elf, ElfW(Addr) address, size_t count, size_t size,
                           size_t alignment)
{
    if (!address || __builtin_mul_overflow(count, size, &size))
        return NULL;
    const ElfW(Phdr) *segment = find_segment(elf, address, size);
    if (!segment)
        return NULL;
    if (elf->loaded)
        return (const void *)(elf->base + address);
    return elf_at_offset(elf, segment->p_offset + (address - segment->p_vaddr), size, alignment);
}

ElfW(Addr) elf_value(const struct elf *elf, long tag)
{
    /* The last of its kind, as the loader takes it. */
    for (size_t i = elf->dynamic_count; i--;)
        if (elf->dynamic[i].d_tag == tag)
            return elf->dynamic[i].d_un.d_val;
    return 0;
}

/* In some loaded objects, the loader has added the base address to some tags. This undoes that. */
static ElfW(Addr) without_base(const struct elf *elf, ElfW(Addr) value)
{
    return value && elf->base && find_segment(elf, value - elf->base, 1) ? value - elf->base
                                                                         : value;
}

ElfW(Addr) elf_pointer(const struct elf *elf, long tag)
{
    return without_base(elf, elf_value(elf, tag));
}

const char *elf_text(struct elf *elf, long tag)
{
    size_t offset = elf_value(elf, tag);
    return offset ? elf_string(elf, offset) : NULL;
}

const char *elf_string(struct elf *elf, size_t offset)
{
    /* Unchecked, since the strings that we add to a private copy lie beyond its table. */
    if (elf->loaded)
        return (const char *)(elf->base + elf->strings + offset);
    size_t left = offset < elf->strings_size ? elf->strings_size - offset : 0;
    for (size_t size = 0; size < left;) {
        size = 2 * size + 64 < left ? 2 * size + 64 : left;
        const char *text = ELF_ARRAY(elf, char, elf->strings + offset, size);
        if (!text || memchr(text, '\0', size))
            return text ? text : "";
    }
    return "";
}

void elf_read_strings(struct elf *elf)
{
    elf_at_address(elf, elf->strings, elf->strings_size, 1, 1);
}

const char *elf_next_needed(struct elf *elf, size_t *cursor)
{
    while (*cursor < elf->dynamic_count) {
        const ElfW(Dyn) *entry = &elf->dynamic[(*cursor)++];
        if (entry->d_tag == DT_NEEDED)
            return elf_string(elf, entry->d_un.d_val);
    }
    return NULL;
}

bool elf_find_dynamic(struct elf *elf)
{
    size_t room = 0;
    for (size_t i = 0; i < elf->segment_count; i++) {
        if (elf->segments[i].p_type == PT_DYNAMIC) {
            room = elf->segments[i].p_filesz / sizeof *elf->dynamic;
            elf->dynamic = ELF_ARRAY(elf, ElfW(Dyn), elf->segments[i].p_vaddr, room);
        }
    }
    if (!elf->dynamic)
        return false;
    /* In one pass, since a search by name does this for every library that is loaded. */
    const ElfW(Dyn) *entry = elf->dynamic;
    for (; entry < elf->dynamic + room && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag > DT_SONAME)
            continue;
        if (entry->d_tag == DT_STRTAB)
            elf->strings = without_base(elf, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRSZ)
            elf->strings_size = entry->d_un.d_val;
        else if (entry->d_tag == DT_SONAME)
            elf->soname = entry->d_un.d_val;
    }
    elf->dynamic_count = (size_t)(entry - elf->dynamic);
    return elf->dynamic_count < room && elf->strings &&
           find_segment(elf, elf->strings, elf->strings_size);
}

struct elf elf_of_object(const struct dl_phdr_info *object)
{
    struct elf elf = {.loaded = true,
                      .base = object->dlpi_addr,
                      .segments = object->dlpi_phdr,
                      .segment_count = object->dlpi_phnum};
    if (!elf_find_dynamic(&elf))
        elf.dynamic_count = 0;
    return elf;
}

void elf_release(struct elf *elf)
{
    while (elf->pieces) {
        struct elf_piece *piece = elf->pieces;
        elf->pieces = piece->next;
        free(piece);
    }
}

struct elf_sections elf_sections(struct elf *elf)
{
    const ElfW(Ehdr) *header = elf_at_offset(elf, 0, sizeof *header, _Alignof(ElfW(Ehdr)));
    if (!header || header->e_shstrndx >= header->e_shnum)
        return (struct elf_sections){0};
    const ElfW(Shdr) *at =
        elf_at_offset(elf, header->e_shoff, header->e_shnum * sizeof *at, _Alignof(ElfW(Shdr)));
    return at ? (struct elf_sections){at, at + header->e_shstrndx, header->e_shnum}
              : (struct elf_sections){0};
}

bool elf_section_is_named(struct elf *elf, struct elf_sections sections, size_t index,
                          const char *name)
{
    size_t size = strlen(name) + 1;
    const char *own =
        elf_at_offset(elf, sections.names->sh_offset + sections.at[index].sh_name, size, 1);
    return own && !memcmp(own, name, size);
}

static bool find_build_id(const unsigned char *notes, size_t size, size_t alignment, char *text)
{
    ElfW(Nhdr) note;
    for (size_t at = 0; is_within(at, sizeof note, size);) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = (name + note.n_namesz + alignment - 1) & -alignment;
        if (value < name || !is_within(value, note.n_descsz, size))
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= ELF_BUILD_ID_MAX &&
            note.n_namesz == sizeof "GNU" && !memcmp(notes + name, "GNU", sizeof "GNU")) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                *text++ = "0123456789abcdef"[notes[value + i] >> 4];
                *text++ = "0123456789abcdef"[notes[value + i] & 15];
            }
            *text = '\0';
            return true;
        }
        at = (value + note.n_descsz + alignment - 1) & -alignment;
    }
    return false;
}

void elf_build_id(struct elf *elf, char text[ELF_BUILD_ID_TEXT_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const unsigned char *notes =
            ELF_ARRAY(elf, unsigned char, segment->p_vaddr, segment->p_filesz);
        if (notes && find_build_id(notes, segment->p_filesz, segment->p_align == 8 ? 8 : 4, text))
            return;
    }
}
