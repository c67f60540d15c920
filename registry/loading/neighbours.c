/* Looks, at load, for other copies of plugreg and other users of liburcu. */
#include "atomics/at_load.h"
#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/object.h"
#include "registry/base/threads.h"
#include "registry/loading/elf.h"
#include "registry/loading/loader.h"
#include "registry/process/held_locks.h"
#include "registry/process/liburcu_fork.h"
#include "registry/process/other_copies.h"
#include "registry/process/process.h"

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

/* Each copy of plugreg does. A program may list such an import among its exports. */
static bool imports_handler(const struct dl_phdr_info *object)
{
    struct elf elf = elf_of_object(object);
    struct elf_symbols symbols = *object->dlpi_name ? elf_imports(&elf) : elf_symbols(&elf);
    for (size_t i = 1; i < symbols.count; i++)
        if (symbols.at[i].st_shndx == SHN_UNDEF &&
            !strcmp(elf_string(&elf, symbols.at[i].st_name), handler))
            return true;
    return false;
}

__attribute__((no_sanitize("address", "thread"))) static bool is_card(void *place, void *unused)
{
    (void)unused;
    const struct copy_card *card = place;
    return card->mark == COPY_CARD_MARK && card->self == card;
}

/* A host that links the archive exports nothing, so its data is searched. */
static struct copy_card *find_card(const struct dl_phdr_info *object)
{
    static const struct data_search search = {_Alignof(struct copy_card), sizeof(struct copy_card),
                                              false, is_card};
    return imports_handler(object) ? object_find_in_data(object, &search, NULL) : NULL;
}

static int note_user(struct dl_phdr_info *object, size_t size, void *user)
{
    (void)size;
    struct census *census = user;
    bool is_own = object_contains(object, handler);
    if (object_contains(object, sections_liburcu_address())) {
        census->liburcu = *object;
        census->was_opened_by_hand |= !census->is_needed && !is_own;
        return 0;
    }
    struct elf elf = elf_of_object(object);
    if (!needs_liburcu(&elf))
        return 0;
    census->is_needed = true;
    census->has_others |= !is_own;
    struct copy_card *card = is_own ? NULL : find_card(object);
    struct liburcu_parts *parts = card && FOLLOW(card->liburcu) ? other_copies_meet(card) : NULL;
    if (parts)
        census->parts = parts;
    return 0;
}

/*
 * Another user's grace period could be waiting for a thread that waits for this load. Or an earlier
 * fork has left it with no thread at all.
 */
static bool can_lock_at_once(const struct census *census)
{
    return (!census->has_others && !census->was_opened_by_hand) ||
           (threads_are_one() && !held_locks_exist(&census->liburcu));
}

static struct liburcu_imports imports_of(const struct dl_phdr_info *liburcu)
{
    struct elf elf = elf_of_object(liburcu);
    return (struct liburcu_imports){liburcu, elf_place_of_import(&elf, "pthread_mutex_lock"),
                                    elf_place_of_import(&elf, "pthread_mutex_unlock")};
}

static void neighbours_find(void)
{
    struct census census = {0};
    loader_visit_objects(note_user, &census);
    liburcu_parts_set_up(&census.liburcu, census.parts);
    if (liburcu_parts_are_own())
        liburcu_fork_set_up(imports_of(&census.liburcu));
    if (can_lock_at_once(&census))
        liburcu_parts_seek();
    else
        liburcu_parts_try_to_seek();
    process_join_forks();
}
AT_LOAD(STAGE_SERVICES, neighbours_find);
