/*
 * Looks, at load, for other copies of plugreg and other users of liburcu. Fork handlers that are
 * installed later run before ours, where we see their effect. Only those that are there by now must
 * be foreseen.
 */
#include "atomics/at_load.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/threads.h"
#include "registry/loading/elf.h"
#include "registry/loading/loader.h"
#include "registry/process/held_locks.h"
#include "registry/process/liburcu_fork.h"
#include "registry/process/other_copies.h"
#include "registry/process/process.h"

#include <gnu/lib-names.h>
#include <string.h>

static const char handler[] = "urcu_bp_before_fork";

struct census {
    struct dl_phdr_info liburcu;
    struct liburcu_parts *parts; /* of an earlier copy on our liburcu */
    bool is_needed;              /* liburcu, by an object that has been seen so far */
    bool has_others, was_opened_by_hand;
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

/* A program lists a function whose address it takes among its exports. */
static const ElfW(Sym) *find_import(const struct dl_phdr_info *object, const char *name)
{
    struct elf elf = elf_of_object(object);
    struct elf_symbols symbols = *object->dlpi_name ? elf_imports(&elf) : elf_symbols(&elf);
    for (size_t i = 1; i < symbols.count; i++)
        if (symbols.at[i].st_shndx == SHN_UNDEF &&
            !strcmp(elf_string(&elf, symbols.at[i].st_name), name))
            return &symbols.at[i];
    return NULL;
}

/* The first `step`-aligned place in the object's own data that `matches`, or NULL. */
static void *find_in_data(const struct dl_phdr_info *object, size_t step, bool with_bss,
                          bool (*matches)(const void *place))
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + (with_bss ? segment->p_memsz : segment->p_filesz);
        for (size_t at = (segment->p_vaddr + step - 1) / step * step; at + step <= end; at += step)
            if (matches((const void *)(object->dlpi_addr + at)))
                return (void *)(object->dlpi_addr + at);
    }
    return NULL;
}

#define READS_ANY_DATA __attribute__((no_sanitize("address", "thread")))

READS_ANY_DATA static bool is_card(const void *place)
{
    const struct copy_card *card = place;
    return card->mark == COPY_CARD_MARK && card->self == card;
}

READS_ANY_DATA static bool is_handler(const void *place)
{
    return *(const void *const *)place == sections_liburcu_handler();
}

/* Not memmem, which a sanitizer stops at the gaps between constants. */
READS_ANY_DATA static bool has_handlers_name(const char *bytes, size_t size)
{
    size_t matched = 0;
    for (size_t i = 0; i < size && matched < sizeof handler; i++)
        matched = bytes[i] == handler[matched] ? matched + 1 : bytes[i] == *handler;
    return matched == sizeof handler;
}

static int note_user(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct census *census = user;
    bool is_own = object_contains(object, handler);
    if (object_contains(object, sections_liburcu_address())) {
        census->liburcu = *object;
        /* Whoever opened it by hand may call its handlers through dlsym. */
        census->was_opened_by_hand |= !census->is_needed && !is_own;
        return 0;
    }
    struct elf elf = elf_of_object(object);
    if (!needs_liburcu(&elf))
        return 0;
    census->is_needed = true;
    census->has_others |= !is_own;
    /* A host that links the archive exports nothing, so its data is searched. */
    struct copy_card *card = !is_own && find_import(object, handler)
                                 ? find_in_data(object, _Alignof(struct copy_card), false, is_card)
                                 : NULL;
    struct liburcu_parts *parts = card && FOLLOW(card->liburcu) ? other_copies_meet(card) : NULL;
    if (parts)
        census->parts = parts;
    return 0;
}

/* Whether an object that links liburcu may ask dlsym for the handler. */
static bool may_look_up_handler(const struct dl_phdr_info *object)
{
    struct elf elf = elf_of_object(object);
    if (!needs_liburcu(&elf) || !find_import(object, "dlsym"))
        return false;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            has_handlers_name((const char *)(object->dlpi_addr + segment->p_vaddr),
                              segment->p_filesz))
            return true;
    }
    return false;
}

/* Copies of plugreg import the handler weakly. libc keeps the installed ones in its own data. */
static int shows_handlers(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!strcmp(basename(object->dlpi_name), LIBC_SO))
        return find_in_data(object, sizeof(void *), true, is_handler) != NULL;
    const ElfW(Sym) *import = find_import(object, handler);
    return import ? ELF64_ST_BIND(import->st_info) != STB_WEAK : may_look_up_handler(object);
}

static enum liburcu_duty choose_duty(const struct census *census)
{
    if (census->parts)
        return LIBURCU_DUTY_NONE;
    bool may_have_handlers = census->was_opened_by_hand ||
                             (census->has_others && loader_visit_objects(shows_handlers, NULL));
    return may_have_handlers ? LIBURCU_DUTY_LEAVE : LIBURCU_DUTY_HOLD;
}

/*
 * Another user's grace period could be waiting for a thread that waits for this load. Or an earlier
 * fork has left it with no thread at all.
 */
static bool can_lock_at_once(const struct census *census)
{
    return (!census->has_others && !census->was_opened_by_hand) ||
           (threads_count() == 1 && !held_locks_exist(&census->liburcu));
}

static void neighbours_find(void)
{
    struct census census = {0};
    loader_visit_objects(note_user, &census);
    liburcu_parts_set_up(&census.liburcu, census.parts);
    if (can_lock_at_once(&census))
        liburcu_parts_seek();
    liburcu_fork_set_up(choose_duty(&census));
    process_join_forks();
}
AT_LOAD(STAGE_SERVICES, neighbours_find);
