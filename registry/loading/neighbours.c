/*
 * Looks, at load, for the other users of our liburcu. Fork handlers that are installed later run
 * before ours, where we see their effect. Only those that are there by now must be foreseen.
 */
#include "atomics/at_load.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/loading/elf.h"
#include "registry/loading/loader.h"
#include "registry/process/liburcu_fork.h"

#include <plugreg/read.h>

#include <string.h>

struct census {
    struct neighbours found;
    bool liburcu_is_needed; /* by an object that has been seen so far */
};

/* By the start of its name, since a wheel renames the libraries that it brings. */
static bool needs_liburcu(struct elf *elf)
{
    size_t cursor = 0;
    for (const char *name; (name = elf_next_needed(elf, &cursor));)
        if (!strncmp(basename(name), "liburcu-bp", strlen("liburcu-bp")))
            return true;
    return false;
}

static const ElfW(Sym) *find_import_of_handler(struct elf *elf)
{
    struct elf_symbols symbols = elf_symbols(elf);
    for (size_t i = 1; i < symbols.count; i++)
        if (symbols.at[i].st_shndx == SHN_UNDEF &&
            !strcmp(elf_string(elf, symbols.at[i].st_name), "urcu_bp_before_fork"))
            return &symbols.at[i];
    return NULL;
}

/* A host that links the archive exports nothing, so its data is searched. */
__attribute__((no_sanitize("address", "thread"))) static const struct fork_circle *
find_circle(const struct dl_phdr_info *object)
{
    const size_t step = _Alignof(struct fork_circle);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + segment->p_filesz;
        for (size_t at = (segment->p_vaddr + step - 1) / step * step; at + step <= end;
             at += step) {
            const struct fork_circle *circle = (const void *)(object->dlpi_addr + at);
            if (circle->mark == FORK_CIRCLE_MARK && circle->self == circle)
                return circle;
        }
    }
    return NULL;
}

static int note(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct census *census = user;
    struct neighbours *found = &census->found;
    bool is_own = object_contains(object, &PLUGREG_PLACES_);
    if (object_contains(object, sections_liburcu_address())) {
        found->liburcu = *object;
        /* Whoever opened it by hand may have looked its handlers up with dlsym. */
        found->may_have_handlers |= !census->liburcu_is_needed && !is_own;
        return 0;
    }
    struct elf elf = elf_of_object(object);
    if (!needs_liburcu(&elf))
        return 0;
    census->liburcu_is_needed = true;
    const ElfW(Sym) *import = find_import_of_handler(&elf);
    if (!import)
        return 0;
    found->may_have_handlers |= ELF64_ST_BIND(import->st_info) != STB_WEAK;
    const struct fork_circle *circle = found->circle || is_own ? NULL : find_circle(object);
    if (circle && FOLLOW(circle->liburcu) == PLUGREG_PLACES_.grace)
        found->circle = circle;
    return 0;
}

static void neighbours_find(void)
{
    struct census census = {0};
    loader_visit_objects(note, &census);
    liburcu_fork_meet(&census.found);
}
AT_LOAD(STAGE_SERVICES, neighbours_find);
