/* Looks through a library's flags, TLS, symbols and imports for a reason to keep it mapped. */
#include "registry/loading/leftovers.h"

#include "registry/loading/harmless.h"
#include "registry/loading/loader.h"

#include <plugreg/library.h>

#include <string.h>

#if defined(__x86_64__)
#define IS_STATIC_TLS(type) ((type) == R_X86_64_TPOFF64)
#elif defined(__aarch64__)
#define IS_STATIC_TLS(type) ((type) == R_AARCH64_TLS_TPREL)
#elif defined(__powerpc64__)
#define IS_STATIC_TLS(type) ((type) == R_PPC64_TPREL64)
#endif

#ifdef IS_STATIC_TLS
static bool is_own_static_tls(void *unused, const ElfW(Rela) *entry, const ElfW(Sym) *symbol)
{
    (void)unused;
    size_t type = ELF64_R_TYPE(entry->r_info);
    return IS_STATIC_TLS(type) && (!symbol->st_name || symbol->st_shndx != SHN_UNDEF);
}
#endif

/* DF_STATIC_TLS alone may be about another library's TLS, as it is with plugreg's inline reads. */
static bool reads_own_tls_statically(struct elf *elf)
{
#ifdef IS_STATIC_TLS
    return elf_visit_relocations(elf, is_own_static_tls, NULL);
#else
    return elf_value(elf, DT_FLAGS) & DF_STATIC_TLS;
#endif
}

static size_t measure_static_tls(struct elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        size_t alignment = segment->p_align ? segment->p_align : 1;
        if (segment->p_type == PT_TLS && reads_own_tls_statically(elf))
            return (segment->p_memsz + alignment - 1) / alignment * alignment;
    }
    return 0;
}

const char *leftovers_unique_symbol(struct elf *elf)
{
    struct elf_symbols symbols = elf_symbols(elf);
    for (size_t i = 0; i < symbols.count; i++)
        if (ELF64_ST_BIND(symbols.at[i].st_info) == STB_GNU_UNIQUE)
            return elf_string(elf, symbols.at[i].st_name);
    return NULL;
}

struct override_search {
    struct elf *elf;
    bool (*counts)(const void *address, const void *user);
    const void *user;
};

static bool is_overridden(void *user, const ElfW(Rela) *entry, const ElfW(Sym) *symbol)
{
    (void)entry;
    const struct override_search *search = user;
    if (!elf_symbol_is_export(symbol) || ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT)
        return false;
    const void *address = loader_global_symbol(elf_string(search->elf, symbol->st_name));
    return address && search->counts(address, search->user);
}

const char *leftovers_overridden_symbol(struct elf *elf,
                                        bool (*counts)(const void *address, const void *user),
                                        const void *user)
{
    const ElfW(Sym) *symbol =
        elf_visit_relocations(elf, is_overridden, &(struct override_search){elf, counts, user});
    return symbol ? elf_string(elf, symbol->st_name) : NULL;
}

static bool lies_outside(const void *address, const void *user)
{
    const struct elf *elf = user;
    struct dl_phdr_info own = {.dlpi_addr = elf->base,
                               .dlpi_phdr = elf->segments,
                               .dlpi_phnum = (ElfW(Half))elf->segment_count};
    return !elf->loaded || !object_contains(&own, address);
}

/*
 * A symbol that both the library and the program define, as from a static library or a C++ header.
 * The library then runs the program's, which may keep a pointer into it.
 */
static const char *find_shared_definition(struct elf *elf, unsigned flags)
{
    bool is_protected = flags & PLUGREG_LIBRARY_PRIVATE_COPY && flags & PLUGREG_LIBRARY_GLOBAL;
    return is_protected ? NULL : leftovers_overridden_symbol(elf, lies_outside, elf);
}

/* This avoids sprintf, whose first use in a process pages in as much as a small library does. */
static void explain(struct leftovers *leftovers, const char *before, const char *name,
                    const char *after)
{
    size_t room = sizeof leftovers->reason - strlen(before) - strlen(after) - 1;
    stpcpy(mempcpy(stpcpy(leftovers->reason, before), name, strnlen(name, room)), after);
}

struct leftovers leftovers_find(struct elf *elf, unsigned flags)
{
    struct leftovers found = {.static_tls = measure_static_tls(elf), .is_wanted = true};
    const char *name;
    if (flags & PLUGREG_LIBRARY_RESIDENT) {
        explain(&found, "it was opened as resident", "", "");
    } else if (elf_value(elf, DT_FLAGS_1) & DF_1_NODELETE) {
        explain(&found, "it was linked with -z nodelete", "", "");
    } else {
        found.is_wanted = false;
    }
    if (found.is_wanted)
        return found;
    if (found.static_tls) {
        explain(&found, "it has initial-exec TLS, which the loader cannot always take back", "",
                "");
    } else if (!(flags & PLUGREG_LIBRARY_PRIVATE_COPY) && (name = leftovers_unique_symbol(elf))) {
        explain(&found, "it defines the GNU unique symbol ", name,
                ", which the loader never unloads; -fno-gnu-unique builds it without");
    } else if (!(flags & PLUGREG_LIBRARY_CLEANS_UP)) {
        if ((name = harmless_find_other(elf)))
            explain(&found, "it imports ", name, ", which may keep a pointer into it");
        else if ((name = find_shared_definition(elf, flags)))
            explain(&found, "it shares ", name,
                    " with the program, which may keep a pointer into it");
        found.can_be_waived = name;
    }
    return found;
}
