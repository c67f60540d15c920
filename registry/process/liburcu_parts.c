#include "registry/process/liburcu_parts.h"

#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/clock.h"
#include "registry/base/object.h"
#include "registry/process/held_locks.h"

#include <plugreg/read.h>

#include <string.h>

/* Written only at load. */
static struct dl_phdr_info liburcu;
static struct liburcu_parts own_parts, *parts = &own_parts;

void liburcu_parts_set_up(const struct dl_phdr_info *object, struct liburcu_parts *shared)
{
    liburcu = *object;
    if (shared)
        parts = shared;
}

bool liburcu_parts_are_own(void)
{
    return parts == &own_parts;
}

struct liburcu_parts *liburcu_parts(void)
{
    return parts;
}

void liburcu_note_locks(pthread_mutex_t *const locks[LIBURCU_LOCKS])
{
    parts->locks[1] = locks[1];
    PUBLISH(parts->locks[0], locks[0]);
}

static bool find_locks(int thread, pthread_mutex_t *found[LIBURCU_LOCKS])
{
    /* A search could take the host's own mutexes for them, if liburcu is linked into it. */
    if (FOLLOW(parts->locks[0])) {
        memcpy(found, parts->locks, sizeof parts->locks);
        return held_locks_owner(found[0]) == thread;
    }
    return held_locks_find(&liburcu, PTHREAD_MUTEX_NORMAL, thread, found, LIBURCU_LOCKS) ==
           LIBURCU_LOCKS;
}

bool liburcu_is_locked_by(int thread)
{
    pthread_mutex_t *found[LIBURCU_LOCKS];
    return find_locks(thread, found);
}

bool liburcu_pass_locks_to_child(int old_id)
{
    pthread_mutex_t *found[LIBURCU_LOCKS];
    if (!find_locks(old_id, found))
        return false;
    for (size_t i = 0; i < LIBURCU_LOCKS; i++)
        held_locks_rename_in_child(found[i]);
    return true;
}

/* The readers' records are mapped apart, so the one link in liburcu's own data is the head. */
static struct cds_list_head *find_readers(void)
{
    struct cds_list_head *link = records_own_link();
    while (link && !object_contains(&liburcu, link))
        link = link->next;
    return link;
}

static bool is_head_of_chunks(void *place, void *records)
{
    return records_try_chunks(records, place);
}

void liburcu_parts_seek_with_locks(void)
{
    static const struct data_search chunks = {sizeof(void *), sizeof(struct cds_list_head), false,
                                              is_head_of_chunks};
    if (FOLLOW(parts->were_sought) || !sections_have_record())
        return;
    pthread_mutex_t *found[LIBURCU_LOCKS];
    if (!parts->locks[0] && find_locks(held_locks_own_name(), found))
        liburcu_note_locks(found);
    parts->records.readers = find_readers();
    if (parts->records.readers)
        object_find_in_data(&liburcu, &chunks, &parts->records);
    PUBLISH(parts->were_sought, true);
}

void liburcu_parts_try_to_seek(void)
{
    for (size_t first = 0; first < LIBURCU_LOCKS; first++) {
        if (!FOLLOW(parts->were_sought) && FOLLOW(parts->locks[0]) &&
            liburcu_take_locks(LIBURCU_LOCK_WAIT_MS, first)) {
            liburcu_parts_seek_with_locks();
            liburcu_drop_locks();
        }
    }
}

const struct liburcu_parts *liburcu_parts_seek(void)
{
    if (!FOLLOW(parts->were_sought)) {
        plugreg_read_end(plugreg_read_begin()); /* puts this thread on the list */
        sections_run_with_liburcus_locks(liburcu_parts_seek_with_locks);
    }
    return parts;
}

bool liburcu_take_locks(unsigned wait_ms, size_t first)
{
    struct timespec until = clock_date_after_ms(wait_ms);
    if (wait_ms ? pthread_mutex_timedlock(parts->locks[first], &until)
                : pthread_mutex_trylock(parts->locks[first]))
        return false;
    if (!pthread_mutex_trylock(parts->locks[!first]))
        return true;
    pthread_mutex_unlock(parts->locks[first]);
    return false;
}

void liburcu_drop_locks(void)
{
    for (size_t i = 0; i < LIBURCU_LOCKS; i++)
        pthread_mutex_unlock(parts->locks[i]);
}
