/* Refuses a file that would crash dlopen, or that dlopen would refuse without saying why. */
#include "registry/loading/elf.h"

#include <byteswap.h>
#include <stdio.h>
#include <string.h>

/* The linker's name for our own header, which tells what this process can run. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static const char *guess_content(const struct elf *elf)
{
    static const struct {
        const char *mark;
        bool at_start;
        const char *content;
    } marks[] = {
        {"!<arch>", true, ": it is a static archive"},
        {"#!", true, ": it is a script"},
        {"version https://git-lfs", true, ": it is a Git LFS pointer; run git lfs pull"},
        {"dlname=", false, ": it is a libtool archive; name the file on its dlname line"},
#define LINKER_SCRIPT ": it is a linker script; name the library that it refers to"
        {"GNU ld script", false, LINKER_SCRIPT},
        {"GROUP(", false, LINKER_SCRIPT},
        {"GROUP (", false, LINKER_SCRIPT},
        {"INPUT(", false, LINKER_SCRIPT},
        {"INPUT (", false, LINKER_SCRIPT},
    };
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        const void *found = memmem(elf->bytes, elf->held, marks[i].mark, strlen(marks[i].mark));
        if (found && (!marks[i].at_start || found == elf->bytes))
            return marks[i].content;
    }
    return "";
}

struct architecture {
    char text[64];
};

static struct architecture name_architecture(const ElfW(Ehdr) *header)
{
    static const char *const names[] = {
        [EM_386] = "x86",     [EM_X86_64] = "x86-64", [EM_ARM] = "Arm",   [EM_AARCH64] = "AArch64",
        [EM_PPC] = "PowerPC", [EM_PPC64] = "POWER",   [EM_S390] = "s390", [EM_RISCV] = "RISC-V",
        [EM_MIPS] = "MIPS",   [EM_CUDA] = "CUDA",
    };
    bool swapped = header->e_ident[EI_DATA] != own_header.e_ident[EI_DATA];
    unsigned machine = swapped ? bswap_16(header->e_machine) : header->e_machine;
    char number[sizeof "machine 65535"];
    snprintf(number, sizeof number, "machine %u", machine);
    struct architecture name;
    snprintf(name.text, sizeof name.text, "%d-bit %s%s",
             header->e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
             header->e_ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "",
             machine < sizeof names / sizeof *names && names[machine] ? names[machine] : number);
    return name;
}

static enum plugreg_status fail_not_library(const char *path, const char *cause, char **why)
{
    return plugreg_fail(why, PLUGREG_NOT_ELF, "%s is not a shared library: %s", path, cause);
}

static enum plugreg_status check_reaches(const struct elf *elf, size_t offset, size_t size,
                                         const char *path, char **why)
{
    size_t end;
    if (__builtin_add_overflow(offset, size, &end))
        return fail_not_library(path, "its headers are damaged", why);
    if (!size || end <= elf->size)
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_TRUNCATED,
                        "%s is truncated: it has %zu bytes of at least %zu; is it still being "
                        "written?",
                        path, elf->size, end);
}

static enum plugreg_status check_header(const struct elf *elf, const char *path, char **why)
{
    if (!elf->size)
        return plugreg_fail(why, PLUGREG_EMPTY_FILE, "%s is empty", path);
    if (memcmp(elf->bytes, ELFMAG, elf->held < SELFMAG ? elf->held : SELFMAG) != 0)
        return plugreg_fail(why, PLUGREG_NOT_ELF, "%s is not an ELF file%s", path,
                            guess_content(elf));
    const ElfW(Ehdr) *header = (const void *)elf->bytes;
    enum plugreg_status status = check_reaches(elf, 0, sizeof *header, path, why);
    if (status)
        return status;
    if (header->e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
        header->e_ident[EI_DATA] != own_header.e_ident[EI_DATA] ||
        header->e_machine != own_header.e_machine)
        return plugreg_fail(why, PLUGREG_WRONG_ARCHITECTURE,
                            "%s is built for another architecture: %s, where this process is %s",
                            path, name_architecture(header).text,
                            name_architecture(&own_header).text);
    if (header->e_type == ET_EXEC)
        return fail_not_library(path, "it is an executable", why);
    if (header->e_type == ET_REL)
        return fail_not_library(path, "it is an object file; link it with -shared", why);
    if (header->e_type != ET_DYN || header->e_phentsize != sizeof(ElfW(Phdr)))
        return fail_not_library(path, "its headers are damaged", why);
    status = check_reaches(elf, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr)), path, why);
    /* The loader needs no sections, but their table is what a linker puts last. */
    return status ? status
                  : check_reaches(elf, header->e_shoff,
                                  (size_t)header->e_shnum * header->e_shentsize, path, why);
}

static enum plugreg_status check_segments(struct elf *elf, const char *path, char **why)
{
    const ElfW(Ehdr) *header = (const void *)elf->bytes;
    elf->segments = elf_at_offset(elf, header->e_phoff, header->e_phnum * sizeof *elf->segments,
                                  _Alignof(ElfW(Phdr)));
    elf->segment_count = elf->segments ? header->e_phnum : 0;
    ElfW(Addr) end = 0;
    for (size_t i = 0; i < elf->segment_count; i++) {
        const ElfW(Phdr) *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < end || segment->p_filesz > segment->p_memsz ||
            __builtin_add_overflow(segment->p_vaddr, segment->p_memsz, &end) || end > PTRDIFF_MAX)
            return fail_not_library(path, "its headers are damaged", why);
        enum plugreg_status status =
            check_reaches(elf, segment->p_offset, segment->p_filesz, path, why);
        if (status)
            return status;
    }
    return PLUGREG_OK;
}

enum plugreg_status elf_check(struct elf *elf, const char *path, char **why)
{
    enum plugreg_status status = check_header(elf, path, why);
    if (!status)
        status = check_segments(elf, path, why);
    if (status)
        return status;
    if (!elf_find_dynamic(elf) || !elf_value(elf, DT_SYMTAB))
        return fail_not_library(path, "its dynamic section is missing or damaged", why);
    if (elf_value(elf, DT_FLAGS_1) & DF_1_PIE)
        return fail_not_library(path, "it is an executable", why);
    return PLUGREG_OK;
}
