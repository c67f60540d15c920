/* Matches a plain name with its C++ mangled form. */
#include "registry/loading/mangled.h"

#include "registry/loading/image.h"

#include <plugreg/adapter.h>

#include <stdlib.h>
#include <string.h>

/* _Z4initv is the function init, and _ZN3net4initEv is net::init. */
static bool is_mangled_form(const char *mangled, const char *plain)
{
    if (strncmp(mangled, "_Z", 2) != 0)
        return false;
    bool is_nested = mangled[2] == 'N';
    const char *part = NULL;
    size_t length = 0;
    for (const char *at = mangled + 2 + is_nested;
         *at >= '1' && *at <= '9' && (is_nested || !part);) {
        char *end;
        length = strtoul(at, &end, 10);
        if (strnlen(end, length) < length)
            return false;
        at = (part = end) + length;
    }
    return part && length == strlen(plain) && !memcmp(part, plain, length);
}

bool mangled_explain(struct elf *elf, const char *path, const char *name, char **why)
{
    struct elf_symbols symbols = elf_symbols(elf);
    elf_read_strings(elf);
    for (const ElfW(Sym) *symbol = symbols.at; symbols.count--; symbol++) {
        const char *other = elf_symbol_is_export(symbol) ? elf_string(elf, symbol->st_name) : "";
        if (is_mangled_form(other, name) || (*other && is_mangled_form(name, other))) {
            plugreg_why_append(
                why, "; %s has %s, but the C++ name %s is mangled: declare it extern \"C\"", path,
                other, is_mangled_form(other, name) ? "there" : "that is asked for");
            return true;
        }
    }
    return false;
}

bool plugreg_library_explain_missing(const struct plugreg_library *library, const char *name,
                                     char **why)
{
    struct elf elf = elf_of_object(&library->object);
    return mangled_explain(&elf, "it", name, why);
}
