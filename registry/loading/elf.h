/*
 * A view of an ELF library: in a buffer, in a file or loaded. Every access is checked against its
 * bounds. A file is read and never mapped, since another process may truncate it at any time.
 */
#ifndef REGISTRY_LOADING_ELF_H
#define REGISTRY_LOADING_ELF_H

#include <plugreg/status.h>

#include <link.h>

/* Longer build ids are shown as none. Linkers make 8 to 32 bytes. */
#define ELF_BUILD_ID_MAX 64
#define ELF_BUILD_ID_TEXT_SIZE (2 * ELF_BUILD_ID_MAX + 1)

struct elf {
    /* Unless it is loaded: the first `held` of its `size` bytes, and where to read the rest. */
    unsigned char *bytes;
    size_t held, size;
    int descriptor;
    struct elf_piece *pieces;
    int error; /* the errno of a read or an allocation that failed */

    bool loaded;
    ElfW(Addr) base;

    const ElfW(Phdr) *segments;
    size_t segment_count;
    const ElfW(Dyn) *dynamic;
    size_t dynamic_count; /* without the closing DT_NULL */
    ElfW(Addr) strings;
    size_t strings_size;
    size_t soname; /* its offset in the strings, or 0 */
};

/* elf_check.c */

/* Fills in the view from the first four fields, or says why `path` must not be given to dlopen. */
enum plugreg_status elf_check(struct elf *elf, const char *path, char **why);

/* elf.c */

/* Needs no release, and lasts while the object stays loaded. */
struct elf elf_of_object(const struct dl_phdr_info *object);
void elf_release(struct elf *elf);
bool elf_find_dynamic(struct elf *elf);

/* An array by its place in the file or in memory. NULL if it is out of bounds or misaligned. */
const void *elf_at_offset(struct elf *elf, size_t offset, size_t size, size_t alignment);
const void *elf_at_address(struct elf *elf, ElfW(Addr) address, size_t count, size_t size,
                           size_t alignment);
#define ELF_ARRAY(elf, type, address, count) \
    ((const type *)elf_at_address(elf, address, count, sizeof(type), _Alignof(type)))

/* Whether those bytes of the file are the same in all that has been read of it so far. */
bool elf_agrees_with(const struct elf *elf, size_t offset, const unsigned char *bytes, size_t size);

/* What two ranges of a file have in common, with its place in each. */
struct overlap {
    size_t in_first, in_second, size;
};
struct overlap overlap_of(size_t first, size_t first_size, size_t second, size_t second_size);

/* The place in the file of something that elf_at_offset or elf_at_address returned. */
size_t elf_offset_of(const struct elf *elf, const void *pointer);

/* The value of a dynamic tag; 0 or NULL if there is none. */
ElfW(Addr) elf_value(const struct elf *elf, long tag);
ElfW(Addr) elf_pointer(const struct elf *elf, long tag);
const char *elf_text(struct elf *elf, long tag);

/* "" if it is out of bounds. A file's table may have megabytes, so it is read as it is used. */
const char *elf_string(struct elf *elf, size_t offset);

/* Reads all of them with one call, for a caller that will use most. */
void elf_read_strings(struct elf *elf);

/* The next DT_NEEDED name, or NULL. *cursor starts at 0. */
const char *elf_next_needed(struct elf *elf, size_t *cursor);

/* The section headers of a file; none if they are missing or damaged. */
struct elf_sections {
    const ElfW(Shdr) *at, *names;
    size_t count;
};
struct elf_sections elf_sections(struct elf *elf);
bool elf_section_is_named(struct elf *elf, struct elf_sections sections, size_t index,
                          const char *name);

void elf_build_id(struct elf *elf, char text[ELF_BUILD_ID_TEXT_SIZE]);

/* elf_symbols.c */

struct elf_symbols {
    const ElfW(Sym) *at;
    size_t count;
};

struct elf_symbols elf_symbols(struct elf *elf);
/* The start of the same table, far enough to include every undefined symbol. */
struct elf_symbols elf_imports(struct elf *elf);
/*
 * Visits the relocations that may need a symbol, until `visit` returns true. `symbol` is all zeros
 * for one that has none. Returns the symbol at which it stopped, or NULL.
 */
const ElfW(Sym) *elf_visit_relocations(struct elf *elf,
                                       bool (*visit)(void *user, const ElfW(Rela) *entry,
                                                     const ElfW(Sym) *symbol),
                                       void *user);
/* Where a loaded object keeps the address by which it calls that function, or NULL. */
void **elf_place_of_import(struct elf *elf, const char *name);
bool elf_symbol_is_export(const ElfW(Sym) *symbol);

/* Visits each version that the library needs of a dependency, until `visit` returns true. */
bool elf_visit_needed_versions(struct elf *elf,
                               bool (*visit)(void *user, const ElfW(Verneed) *dependency,
                                             const ElfW(Vernaux) *version),
                               void *user);
/* The dependency that the version of an undefined symbol names, or NULL. */
const char *elf_file_of_import(struct elf *elf, size_t index);
bool elf_exports(struct elf *elf, const char *name);
bool elf_defines_version(struct elf *elf, const char *version);

#endif
