/*
 * The ELF check and edit. Each input is tried as a file, and laid over a small valid library with
 * XOR, so that even an empty corpus reaches every table.
 */
#include "registry/loading/elf_edit.h"
#include "registry/loading/leftovers.h"

#include <stdlib.h>
#include <string.h>

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

struct library {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[4];
    ElfW(Dyn) dynamic[11];
    ElfW(Sym) symbols[3];
    uint32_t gnu_hash[6], hash[2];
    ElfW(Verneed) dependency;
    ElfW(Vernaux) version;
    ElfW(Verdef) definition;
    ElfW(Verdaux) definition_name;
    ElfW(Nhdr) note;
    char note_text[8];
    struct {
        char none[1], needed[16], runpath[16], import[8], name[4];
    } strings;
};

#define AT(member) offsetof(struct library, member)
#define STRING(member) (AT(strings.member) - AT(strings))
#define SEGMENT(type, offset, size)                                                      \
    {                                                                                    \
        .p_type = (type), .p_offset = (offset), .p_vaddr = (offset), .p_filesz = (size), \
        .p_memsz = (size)                                                                \
    }

static struct library make_library(void)
{
    struct library library = {
        .header = {.e_type = ET_DYN,
                   .e_machine = own_header.e_machine,
                   .e_phoff = AT(segments),
                   .e_phentsize = sizeof(ElfW(Phdr)),
                   .e_phnum = 4},
        .segments = {SEGMENT(PT_PHDR, AT(segments), sizeof library.segments),
                     SEGMENT(PT_LOAD, 0, sizeof library),
                     SEGMENT(PT_DYNAMIC, AT(dynamic), sizeof library.dynamic),
                     SEGMENT(PT_NOTE, AT(note), sizeof library.note + sizeof library.note_text)},
        .dynamic = {{DT_NEEDED, {STRING(needed)}},
                    {DT_SONAME, {STRING(name)}},
                    {DT_RUNPATH, {STRING(runpath)}},
                    {DT_STRTAB, {AT(strings)}},
                    {DT_STRSZ, {sizeof library.strings}},
                    {DT_SYMTAB, {AT(symbols)}},
                    {DT_GNU_HASH, {AT(gnu_hash)}},
                    {DT_HASH, {AT(hash)}},
                    {DT_VERNEED, {AT(dependency)}},
                    {DT_VERDEF, {AT(definition)}}},
        .symbols = {[1] = {.st_name = STRING(import)},
                    [2] = {.st_info = ELF64_ST_INFO(STB_GNU_UNIQUE, STT_OBJECT), .st_shndx = 1}},
        .gnu_hash = {1, 2, 0, 0, 2, 1},
        .hash = {1, 3},
        .dependency = {.vn_file = STRING(needed), .vn_aux = sizeof library.dependency},
        .version = {.vna_name = STRING(name)},
        .definition = {.vd_aux = sizeof library.definition},
        .definition_name = {.vda_name = STRING(name)},
        .note = {sizeof "GNU", 4, NT_GNU_BUILD_ID},
        .note_text = "GNU\0id!",
        .strings = {"", "$ORIGIN/a.so", "${ORIGIN}:/b", "putenv", "V1"},
    };
    memcpy(library.header.e_ident, own_header.e_ident, EI_NIDENT);
    return library;
}

struct output {
    struct elf copy;
    size_t original_size;
};

static bool write_to_buffer(void *user, size_t offset, const void *bytes, size_t size)
{
    struct output *output = user;
    struct elf *copy = &output->copy;
    if (offset + size > output->original_size + ELF_GROWTH_MAX)
        abort();
    if (offset + size > copy->size) {
        unsigned char *grown = realloc(copy->bytes, offset + size);
        if (!grown)
            abort();
        memset(grown + copy->size, 0, offset + size - copy->size);
        copy->bytes = grown;
        copy->size = copy->held = offset + size;
    }
    memcpy(copy->bytes + offset, bytes, size);
    return true;
}

static bool look_up_version(void *elf, const ElfW(Verneed) *dependency,
                            const ElfW(Vernaux) *version)
{
    (void)dependency;
    return elf_defines_version(elf, elf_string(elf, version->vna_name));
}

static struct elf view_of(const void *data, size_t size)
{
    struct elf elf = {.bytes = malloc(size ? size : 1), .held = size, .size = size};
    if (!elf.bytes)
        abort();
    memcpy(elf.bytes, data, size);
    return elf;
}

/* Whether the copy came out right, which it need not if the file's tables overlap. */
static bool check_and_edit(const void *data, size_t size)
{
    struct elf elf = view_of(data, size);
    struct output output = {view_of(data, size), size};
    char *why = NULL, build_id[ELF_BUILD_ID_TEXT_SIZE];
    enum plugreg_status status = elf_check(&elf, "/a/b.so", &why);
    if (!status) {
        elf_build_id(&elf, build_id);
        leftovers_find(&elf, 0);
        elf_visit_needed_versions(&elf, look_up_version, &elf);
        status =
            elf_edit(&elf, "/a/b.so", true, (struct elf_output){write_to_buffer, &output}, &why);
    }
    if (!status != !why || (why && !strstr(why, "/a/b.so")) || memcmp(elf.bytes, data, size) != 0)
        abort();
    bool right =
        !status && !elf_check(&output.copy, "", NULL) && !elf_value(&output.copy, DT_SONAME);
    struct elf_symbols symbols = right ? elf_symbols(&output.copy) : (struct elf_symbols){0};
    for (size_t i = 0; i < symbols.count; i++)
        right &= ELF64_ST_BIND(symbols.at[i].st_info) != STB_GNU_UNIQUE;
    free(why);
    free(output.copy.bytes);
    free(elf.bytes);
    return right;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_and_edit(data, size);

    /* From the end, so that short inputs change the tables and leave the layout alone. */
    struct library library = make_library();
    unsigned char *bytes = (unsigned char *)&library;
    for (size_t i = 0; i < size && i < sizeof library; i++)
        bytes[sizeof library - 1 - i] ^= data[i];
    bool keeps_layout = size <= sizeof library - AT(note);
    if (!check_and_edit(&library, sizeof library) && keeps_layout)
        abort();
    return 0;
}
