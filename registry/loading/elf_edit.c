/* Edits a private copy: makes its symbols its own, spells out $ORIGIN, and drops its soname. */
#include "registry/loading/elf_edit.h"

#include "registry/loading/file.h"
#include "registry/loading/tokens.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* After an error, the steps that remain write nothing. */
struct edit {
    struct elf *elf;
    const char *path;
    struct elf_output output;
    int error;

    /* The segment that we add if there are strings to put in it. It starts with the new table. */
    ElfW(Phdr) added;
    ElfW(Dyn) *dynamic; /* the new entries, still in their old places */
};

static bool put(struct edit *edit, size_t offset, const void *bytes, size_t size)
{
    if (!edit->error && !edit->output.write(edit->output.user, offset, bytes, size))
        edit->error = errno;
    return !edit->error;
}

/*
 * GNU unique symbols are shared across the process, so new code would use the old code's statics;
 * they become weak. An older copy in the global scope would supply all the other symbols too, so
 * with `protects` those become protected.
 */
static bool make_private(ElfW(Sym) *symbol, bool protects)
{
    bool is_unique = ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE;
    bool is_exposed = protects && symbol->st_shndx != SHN_UNDEF &&
                      ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;
    if (is_unique)
        symbol->st_info = (unsigned char)ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol->st_info));
    if (is_exposed)
        symbol->st_other |= STV_PROTECTED;
    return is_unique || is_exposed;
}

static bool is_shared(ElfW(Sym) symbol, bool protects)
{
    return make_private(&symbol, protects);
}

static void unshare_symbols(struct edit *edit, bool protects)
{
    struct elf_symbols symbols = elf_symbols(edit->elf);
    size_t first = 0, end = symbols.count;
    while (first < end && !is_shared(symbols.at[first], protects))
        first++;
    while (first < end && !is_shared(symbols.at[end - 1], protects))
        end--;
    if (first == end)
        return;
    size_t size = (end - first) * sizeof *symbols.at;
    ElfW(Sym) *changed = malloc(size);
    if (!changed) {
        edit->error = ENOMEM;
        return;
    }
    memcpy(changed, symbols.at + first, size);
    for (ElfW(Sym) *symbol = changed; symbol < changed + (end - first); symbol++)
        make_private(symbol, protects);
    put(edit, elf_offset_of(edit->elf, symbols.at + first), changed, size);
    free(changed);
}

/*
 * The table of segments moves, since no entry can be spared for the new one: the notes hold the
 * build id and the processor's level. The table starts a page, or else the loader would look for it
 * in the last page of the data, whose end it has zeroed.
 */
static void plan_segment(struct edit *edit)
{
    const struct elf *elf = edit->elf;
    ElfW(Addr) page = (ElfW(Addr))getpagesize(), end = 0;
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].p_type == PT_LOAD)
            end = elf->segments[i].p_vaddr + elf->segments[i].p_memsz;
    ElfW(Addr) offset = (elf->size + page - 1) & -page, address = (end + page - 1) & -page;
    /* Code that finds its own table from its ELF header needs the two to be equal. */
    if (address < offset + ELF_GROWTH_MAX / 2)
        offset = address = offset > address ? offset : address;
    edit->added = (ElfW(Phdr)){
        .p_type = PT_LOAD,
        .p_flags = PF_R,
        .p_offset = offset,
        .p_vaddr = address,
        .p_filesz = (elf->segment_count + 1) * sizeof(ElfW(Phdr)),
        .p_align = page,
    };
}

/*
 * The loader never looks again in a folder that it once found absent, so a version that brings the
 * folder along would not load. An absent one gets another spelling. NULL if memory ran out.
 */
static char *spare_absent_folders(char *list)
{
    char *result = list ? malloc(3 * strlen(list) + 1) : NULL, *end = result;
    for (char *rest = list; result && rest;) {
        const char *folder = strsep(&rest, ":");
        bool is_absent = *folder == '/' && !tokens_are_in(folder) && access(folder, F_OK);
        end = stpcpy(stpcpy(stpcpy(end, folder), is_absent ? "/." : ""), rest ? ":" : "");
    }
    free(list);
    return result;
}

static bool names_a_library(const ElfW(Dyn) *entry)
{
    return entry->d_tag == DT_NEEDED || entry->d_tag == DT_AUXILIARY || entry->d_tag == DT_FILTER;
}

/* The loader does not check a string's offset against the table's size, so it can lie further. */
static void expand_origin(struct edit *edit, ElfW(Dyn) *entry)
{
    const char *text = elf_string(edit->elf, entry->d_un.d_val);
    /* A setuid or setgid process refuses a DT_NEEDED with $ORIGIN, and must refuse the copy's. */
    if (edit->error || !tokens_origin_is_in(text) ||
        (names_a_library(entry) && getauxval(AT_SECURE)))
        return;
    if (!names_a_library(entry) && memchr(edit->path, ':', path_folder_length(edit->path))) {
        edit->error = EILSEQ;
        return;
    }
    char *expanded = tokens_expand_origin(text, edit->path);
    expanded = names_a_library(entry) ? expanded : spare_absent_folders(expanded);
    if (!expanded) {
        edit->error = ENOMEM;
        return;
    }
    if (!edit->added.p_type)
        plan_segment(edit);
    ElfW(Phdr) *added = &edit->added;
    size_t size = strlen(expanded) + 1;
    if (added->p_offset + added->p_filesz + size > edit->elf->size + ELF_GROWTH_MAX)
        edit->error = E2BIG;
    put(edit, added->p_offset + added->p_filesz, expanded, size);
    entry->d_un.d_val = added->p_vaddr + added->p_filesz - elf_pointer(edit->elf, DT_STRTAB);
    added->p_filesz += size;
    free(expanded);
}

/* The loader matches a list of versions to its dependency by name. */
static bool rename_in_versions(void *user, const ElfW(Verneed) *dependency,
                               const ElfW(Vernaux) *version)
{
    struct edit *edit = user;
    for (size_t i = 0; i < edit->elf->dynamic_count && !version->vna_next; i++) {
        const ElfW(Dyn) *old = &edit->elf->dynamic[i];
        ElfW(Word) name = (ElfW(Word))edit->dynamic[i].d_un.d_val;
        if (old->d_tag == DT_NEEDED && old->d_un.d_val == dependency->vn_file)
            return !put(edit, elf_offset_of(edit->elf, &dependency->vn_file), &name, sizeof name);
    }
    return false;
}

/* Last in the table, since the loader takes segments in order of address. */
static void add_segment(struct edit *edit)
{
    const struct elf *elf = edit->elf;
    ElfW(Ehdr) header = *(const ElfW(Ehdr) *)(const void *)elf->bytes;
    size_t count = elf->segment_count + 1;
    ElfW(Phdr) *table = malloc(count * sizeof *table);
    if (!table) {
        edit->error = ENOMEM;
        return;
    }
    edit->added.p_paddr = edit->added.p_vaddr;
    edit->added.p_memsz = edit->added.p_filesz;
    for (size_t i = 0; i < elf->segment_count; i++) {
        table[i] = elf->segments[i];
        if (table[i].p_type == PT_PHDR) {
            table[i] = edit->added;
            table[i].p_type = PT_PHDR;
            table[i].p_filesz = table[i].p_memsz = count * sizeof *table;
        }
    }
    table[count - 1] = edit->added;
    header.e_phoff = edit->added.p_offset;
    header.e_phnum++;
    put(edit, 0, &header, sizeof header);
    put(edit, header.e_phoff, table, count * sizeof *table);
    free(table);
}

static void edit_dynamic(struct edit *edit)
{
    const struct elf *elf = edit->elf;
    size_t count = elf->dynamic_count, size = count * sizeof *elf->dynamic, kept = 0;
    ElfW(Dyn) *dynamic = edit->dynamic = malloc(size);
    if (!dynamic) {
        edit->error = ENOMEM;
        return;
    }
    memcpy(dynamic, elf->dynamic, size);
    for (ElfW(Dyn) *entry = dynamic; entry < dynamic + count; entry++)
        if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH || names_a_library(entry))
            expand_origin(edit, entry);
    if (edit->added.p_type) {
        elf_visit_needed_versions(edit->elf, rename_in_versions, edit);
        add_segment(edit);
    }
    /* With its soname, the copy would be what other libraries get when they need the file. */
    for (size_t i = 0; i < count; i++)
        if (dynamic[i].d_tag != DT_SONAME)
            dynamic[kept++] = dynamic[i];
    memset(dynamic + kept, 0, (count - kept) * sizeof *dynamic);
    if (memcmp(dynamic, elf->dynamic, size) != 0)
        put(edit, elf_offset_of(elf, elf->dynamic), dynamic, size);
    free(dynamic);
}

enum plugreg_status elf_edit(struct elf *elf, const char *path, bool protects,
                             struct elf_output output, char **why)
{
    struct edit edit = {.elf = elf, .path = path, .output = output};
    unshare_symbols(&edit, protects);
    edit_dynamic(&edit);
    int error = edit.error ? edit.error : elf->error;
    if (error == EILSEQ)
        return plugreg_fail(why, PLUGREG_LOAD_FAILED,
                            "%s searches $ORIGIN, and a private copy cannot search a folder with "
                            "':' in its path; move it, or link to its folder from elsewhere",
                            path);
    if (error == E2BIG)
        return plugreg_fail(why, PLUGREG_LIMIT, "%s has search paths of more than %d bytes", path,
                            ELF_GROWTH_MAX / 2);
    return error ? file_fail_copy(path, error, why) : PLUGREG_OK;
}
