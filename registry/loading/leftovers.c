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

/* DF_STATIC_TLS alone may be about another library's TLS, as it is with plugreg's inline reads. */
static bool reads_own_tls_statically(struct elf *elf)
{
#ifdef IS_STATIC_TLS
    size_t skipped = elf_value(elf, DT_RELACOUNT);
    size_t count = elf_value(elf, DT_RELASZ) / sizeof(ElfW(Rela)) - skipped;
    const ElfW(Rela) *relocations =
        ELF_ARRAY(elf, ElfW(Rela), elf_pointer(elf, DT_RELA) + skipped * sizeof(ElfW(Rela)), count);
    for (size_t i = 0; relocations && i < count; i++) {
        if (!IS_STATIC_TLS(ELF64_R_TYPE(relocations[i].r_info)))
            continue;
        size_t index = ELF64_R_SYM(relocations[i].r_info);
        const ElfW(Sym) *symbol =
            ELF_ARRAY(elf, ElfW(Sym), elf_pointer(elf, DT_SYMTAB) + index * sizeof *symbol, 1);
        if (!index || !symbol || symbol->st_shndx != SHN_UNDEF)
            return true;
    }
    return false;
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

/* A registry in a C++ header is such a symbol: both sides define it, and the program's is used. */
static const char *find_shared_definition(struct elf *elf)
{
    struct elf_symbols symbols = elf_symbols(elf);
    struct dl_phdr_info own = {.dlpi_addr = elf->base,
                               .dlpi_phdr = elf->segments,
                               .dlpi_phnum = elf->loaded ? (ElfW(Half))elf->segment_count : 0};
    for (const ElfW(Sym) *symbol = symbols.at; symbols.count--; symbol++) {
        if (!elf_symbol_is_export(symbol) || ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL)
            continue;
        const char *name = elf_string(elf, symbol->st_name);
        const void *address = loader_global_symbol(name);
        if (address && !object_contains(&own, address))
            return name;
    }
    return NULL;
}

/* Not sprintf, whose first use in a process pages in as much as a small library does. */
static void explain(struct leftovers *leftovers, const char *before, const char *name,
                    const char *after)
{
    size_t room = sizeof leftovers->reason - strlen(before) - strlen(after) - 1;
    stpcpy(mempcpy(stpcpy(leftovers->reason, before), name, strnlen(name, room)), after);
}

struct leftovers leftovers_find(struct elf *elf, unsigned flags)
{
    struct leftovers found = {.static_tls = measure_static_tls(elf)};
    const char *name;
    if (flags & PLUGREG_LIBRARY_RESIDENT) {
        explain(&found, "it was opened as resident", "", "");
    } else if (elf_value(elf, DT_FLAGS_1) & DF_1_NODELETE) {
        explain(&found, "it was linked with -z nodelete", "", "");
    } else if (found.static_tls) {
        explain(&found, "it has initial-exec TLS, which the loader cannot always take back", "",
                "");
    } else if (!(flags & PLUGREG_LIBRARY_PRIVATE_COPY) && (name = leftovers_unique_symbol(elf))) {
        explain(&found, "it defines the GNU unique symbol ", name,
                ", which the loader never unloads; -fno-gnu-unique builds it without");
    } else if (!(flags & PLUGREG_LIBRARY_CLEANS_UP)) {
        if ((name = harmless_find_other(elf)))
            explain(&found, "it imports ", name, ", which may keep a pointer into it");
        else if ((name = find_shared_definition(elf)))
            explain(&found, "it shares ", name,
                    " with the program, which may keep a pointer into it");
        found.can_be_waived = name;
    }
    return found;
}
