/*
 * Looks, at load, for other copies of plugreg and other users of liburcu. Fork handlers that are
 * installed later run before ours, where we see their effect. Only those that are there by now must
 * be foreseen.
 */
#include "atomics/at_load.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/loading/elf.h"
#include "registry/loading/loader.h"
#include "registry/process/liburcu_fork.h"
#include "registry/process/other_copies.h"

#include <string.h>

static const char handler[] = "urcu_bp_before_fork";

struct census {
    struct dl_phdr_info liburcu;
    bool may_have_handlers;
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
            !strcmp(elf_string(elf, symbols.at[i].st_name), handler))
            return &symbols.at[i];
    return NULL;
}

/* A host that links the archive exports nothing, so its data is searched. */
__attribute__((no_sanitize("address", "thread"))) static const struct copy_card *
find_card(const struct dl_phdr_info *object)
{
    const size_t step = _Alignof(struct copy_card);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + segment->p_filesz;
        for (size_t at = (segment->p_vaddr + step - 1) / step * step; at + step <= end;
             at += step) {
            const struct copy_card *card = (const void *)(object->dlpi_addr + at);
            if (card->mark == COPY_CARD_MARK && card->self == card)
                return card;
        }
    }
    return NULL;
}

static int note(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct census *census = user;
    bool is_own = object_contains(object, handler);
    if (object_contains(object, sections_liburcu_address())) {
        census->liburcu = *object;
        /* Whoever opened it by hand may have looked its handlers up with dlsym. */
        census->may_have_handlers |= !census->liburcu_is_needed && !is_own;
        return 0;
    }
    struct elf elf = elf_of_object(object);
    if (!needs_liburcu(&elf))
        return 0;
    census->liburcu_is_needed = true;
    const ElfW(Sym) *import = find_import_of_handler(&elf);
    if (!import)
        return 0;
    census->may_have_handlers |= ELF64_ST_BIND(import->st_info) != STB_WEAK;
    const struct copy_card *card = is_own ? NULL : find_card(object);
    if (card && FOLLOW(card->liburcu))
        other_copies_meet(card);
    return 0;
}

static void neighbours_find(void)
{
    struct census census = {0};
    loader_visit_objects(note, &census);
    liburcu_fork_set_up(&census.liburcu, census.may_have_handlers);
    other_copies_open_to_later_ones();
}
AT_LOAD(STAGE_SERVICES, neighbours_find);
