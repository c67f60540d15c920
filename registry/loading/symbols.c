/* Looks up and lists the symbols of an open library. */
#include "registry/loading/image.h"
#include "registry/loading/loader.h"

#include <string.h>

#define VERSION_HIDDEN 0x8000 /* an older version of a symbol, which dlsym does not give */

/* This works in any child: the one lock that dlsym takes is one that fork resets. */
void *plugreg_library_symbol(const struct plugreg_library *library, const char *name)
{
    return library && name ? loader_symbol(library->handle, name) : NULL;
}

void *plugreg_library_own_symbol(const struct plugreg_library *library, const char *name)
{
    void *address = plugreg_library_symbol(library, name);
    return address && library_contains(library, address) ? address : NULL;
}

void plugreg_library_visit_symbols(const struct plugreg_library *library, const char *prefix,
                                   void (*visit)(void *user, const char *name), void *user)
{
    struct elf elf = elf_of_object(&library->object);
    struct elf_symbols symbols = elf_symbols(&elf);
    const ElfW(Versym) *versions =
        ELF_ARRAY(&elf, ElfW(Versym), elf_pointer(&elf, DT_VERSYM), symbols.count);
    size_t length = prefix ? strlen(prefix) : 0;
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = elf_string(&elf, symbols.at[i].st_name);
        if (elf_symbol_is_export(&symbols.at[i]) && !(versions && versions[i] & VERSION_HIDDEN) &&
            (!length || !strncmp(name, prefix, length)))
            visit(user, name);
    }
}
