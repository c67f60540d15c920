/* Links a copy's folder to the separate debug file of its source. */
#include "registry/loading/debug_links.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *find_debug_file(struct elf *elf)
{
    struct elf_sections sections = elf_sections(elf);
    for (size_t i = 0; i < sections.count; i++) {
        const ElfW(Shdr) *section = &sections.at[i];
        if (section->sh_type != SHT_PROGBITS || section->sh_flags || section->sh_size > PATH_MAX)
            continue;
        if (elf_section_is_named(elf, sections, i, ".gnu_debuglink")) {
            const char *file = elf_at_offset(elf, section->sh_offset, section->sh_size, 1);
            return file && memchr(file, '\0', section->sh_size) && !strchr(file, '/') ? file : NULL;
        }
    }
    return NULL;
}

/* Tools look beside the library, and in a folder .debug beside it. */
void debug_links_make(int entry, struct file *file, const char *real_path)
{
    const char *names[] = {".debug", find_debug_file(&file->elf)};
    for (size_t i = 0; names[1] && i < sizeof names / sizeof *names; i++) {
        char target[PATH_MAX];
        snprintf(target, sizeof target, "%.*s/%s", (int)path_folder_length(real_path), real_path,
                 names[i]);
        if (symlinkat(target, entry, names[i]))
            return;
    }
}
