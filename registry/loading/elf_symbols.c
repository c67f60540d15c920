/* The dynamic symbols and their versions, found without section headers. */
#include "registry/loading/elf.h"

#include <string.h>

struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
};

static size_t count_by_gnu_hash(struct elf *elf, ElfW(Addr) address, bool imports_only)
{
    const struct gnu_hash *hash = ELF_ARRAY(elf, struct gnu_hash, address, 1);
    if (!hash)
        return 0;
    /* Undefined symbols come before the hashed ones. GNU ld writes 1 here if none is hashed. */
    if (imports_only && hash->first_symbol > 1)
        return hash->first_symbol;
    address += sizeof *hash + hash->filter_words * sizeof(ElfW(Addr));
    const uint32_t *buckets = ELF_ARRAY(elf, uint32_t, address, hash->bucket_count);
    size_t last = 0;
    for (size_t i = 0; buckets && i < hash->bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (!last && hash->first_symbol > 1)
        return hash->first_symbol;
    if (!last) /* then only its layout tells: the strings follow the symbols */
        return (elf_pointer(elf, DT_STRTAB) - elf_pointer(elf, DT_SYMTAB)) / sizeof(ElfW(Sym));
    ElfW(Addr) chains = address + hash->bucket_count * sizeof *buckets;
    for (const uint32_t *link;; last++) {
        link = ELF_ARRAY(elf, uint32_t, chains + (last - hash->first_symbol) * sizeof *link, 1);
        if (!link || *link & 1)
            return last + 1;
    }
}

static struct elf_symbols find_symbols(struct elf *elf, bool imports_only)
{
    size_t count;
    ElfW(Addr) gnu_hash = elf_pointer(elf, DT_GNU_HASH);
    if (gnu_hash) {
        count = count_by_gnu_hash(elf, gnu_hash, imports_only);
    } else {
        const Elf_Symndx *hash = ELF_ARRAY(elf, Elf_Symndx, elf_pointer(elf, DT_HASH), 2);
        count = hash ? hash[1] : 0;
    }
    const ElfW(Sym) *symbols = ELF_ARRAY(elf, ElfW(Sym), elf_pointer(elf, DT_SYMTAB), count);
    return (struct elf_symbols){symbols, symbols ? count : 0};
}

struct elf_symbols elf_symbols(struct elf *elf)
{
    return find_symbols(elf, false);
}

struct elf_symbols elf_imports(struct elf *elf)
{
    return find_symbols(elf, true);
}

const ElfW(Sym) *elf_visit_relocations(struct elf *elf,
                                       bool (*visit)(void *user, const ElfW(Rela) *entry,
                                                     const ElfW(Sym) *symbol),
                                       void *user)
{
    const size_t size = sizeof(ElfW(Rela)), relative = elf_value(elf, DT_RELACOUNT) * size;
    const ElfW(Addr) tables[][2] = {
        {elf_pointer(elf, DT_RELA) + relative, elf_value(elf, DT_RELASZ) - relative},
        {elf_pointer(elf, DT_JMPREL), elf_value(elf, DT_PLTRELSZ)}};
    struct elf_symbols symbols = elf_symbols(elf);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        const ElfW(Rela) *entry = ELF_ARRAY(elf, ElfW(Rela), tables[i][0], tables[i][1] / size);
        for (size_t left = entry ? tables[i][1] / size : 0; left; left--, entry++) {
            size_t index = ELF64_R_SYM(entry->r_info);
            if (index < symbols.count && visit(user, entry, &symbols.at[index]))
                return &symbols.at[index];
        }
    }
    return NULL;
}

struct import_search {
    struct elf *elf;
    const char *name;
    void **place;
};

/* The last one counts, since calls go through the second table if both have the name. */
static bool note_import(void *user, const ElfW(Rela) *entry, const ElfW(Sym) *symbol)
{
    struct import_search *search = user;
    if (!strcmp(elf_string(search->elf, symbol->st_name), search->name))
        search->place = (void **)(search->elf->base + entry->r_offset);
    return false;
}

void **elf_place_of_import(struct elf *elf, const char *name)
{
    struct import_search search = {elf, name, NULL};
    elf_visit_relocations(elf, note_import, &search);
    return search.place;
}

/* The name of each version is in the table too, as an absolute zero. */
bool elf_symbol_is_export(const ElfW(Sym) *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           (symbol->st_shndx != SHN_ABS || symbol->st_value);
}

static ElfW(Addr) follow(ElfW(Addr) address, ElfW(Word) step)
{
    return step && address + step > address ? address + step : 0;
}

bool elf_visit_needed_versions(struct elf *elf,
                               bool (*visit)(void *user, const ElfW(Verneed) *dependency,
                                             const ElfW(Vernaux) *version),
                               void *user)
{
    size_t left = UINT16_MAX; /* versions have 16-bit numbers; more means lists that overlap */
    const ElfW(Verneed) *dependency;
    const ElfW(Vernaux) *version;
    for (ElfW(Addr) at = elf_pointer(elf, DT_VERNEED);
         (dependency = ELF_ARRAY(elf, ElfW(Verneed), at, 1)); at = follow(at, dependency->vn_next))
        for (ElfW(Addr) item = follow(at, dependency->vn_aux);
             left && (version = ELF_ARRAY(elf, ElfW(Vernaux), item, 1));
             item = follow(item, version->vna_next), left--)
            if (visit(user, dependency, version))
                return true;
    return false;
}

struct version_search {
    ElfW(Versym) number;
    const ElfW(Verneed) *dependency;
};

static bool match_version(void *user, const ElfW(Verneed) *dependency, const ElfW(Vernaux) *version)
{
    struct version_search *search = user;
    search->dependency = dependency;
    return version->vna_other == search->number;
}

const char *elf_file_of_import(struct elf *elf, size_t index)
{
    ElfW(Addr) table = elf_pointer(elf, DT_VERSYM);
    const ElfW(Versym) *number =
        table ? ELF_ARRAY(elf, ElfW(Versym), table + index * sizeof *number, 1) : NULL;
    struct version_search search = {number ? *number : 0, NULL};
    return search.number > VER_NDX_GLOBAL && elf_visit_needed_versions(elf, match_version, &search)
               ? elf_string(elf, search.dependency->vn_file)
               : NULL;
}

bool elf_exports(struct elf *elf, const char *name)
{
    struct elf_symbols symbols = elf_symbols(elf);
    elf_read_strings(elf);
    for (size_t i = 0; i < symbols.count; i++)
        if (elf_symbol_is_export(&symbols.at[i]) &&
            !strcmp(elf_string(elf, symbols.at[i].st_name), name))
            return true;
    return false;
}

bool elf_defines_version(struct elf *elf, const char *version)
{
    const ElfW(Verdef) *defined;
    for (ElfW(Addr) at = elf_pointer(elf, DT_VERDEF);
         (defined = ELF_ARRAY(elf, ElfW(Verdef), at, 1)); at = follow(at, defined->vd_next)) {
        const ElfW(Verdaux) *name = ELF_ARRAY(elf, ElfW(Verdaux), at + defined->vd_aux, 1);
        if (name && !strcmp(elf_string(elf, name->vda_name), version))
            return true;
    }
    return false;
}
