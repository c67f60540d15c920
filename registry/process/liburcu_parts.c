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

/*
 * No call returns with the third lock held, so it cannot be found like the others. But liburcu
 * defines the three in a row, and compilers space them evenly. The other side of the pair may look
 * like a free mutex too, which does no harm.
 */
static pthread_mutex_t *mutex_beyond(const pthread_mutex_t *far, pthread_mutex_t *near)
{
    void *place = (char *)near + ((const char *)near - (const char *)far);
    if (!object_segment(&liburcu, place, sizeof(pthread_mutex_t)))
        return NULL;
    enum lock_look look = held_locks_look_at(place);
    return look == LOOKS_FREE || look == LOOKS_HELD ? place : NULL;
}

void liburcu_note_third_lock(void)
{
    for (size_t i = 0; i < LIBURCU_LOCKS && parts->locks[0]; i++)
        if (!parts->beside[i])
            parts->beside[i] = mutex_beyond(parts->locks[!i], parts->locks[i]);
}

bool liburcu_note_own_locks(void)
{
    pthread_mutex_t *found[LIBURCU_LOCKS];
    if (held_locks_find(&liburcu, PTHREAD_MUTEX_NORMAL, found, LIBURCU_LOCKS) != LIBURCU_LOCKS)
        return false;
    if (!parts->locks[0]) {
        memcpy(parts->locks, found, sizeof found);
        liburcu_note_third_lock();
    }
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

static void seek_with_locks(void)
{
    static const struct data_search chunks = {sizeof(void *), sizeof(struct cds_list_head), false,
                                              is_head_of_chunks};
    if (FOLLOW(parts->were_sought))
        return;
    liburcu_note_own_locks();
    parts->records.readers = find_readers();
    if (parts->records.readers)
        object_find_in_data(&liburcu, &chunks, &parts->records);
    PUBLISH(parts->were_sought, true);
}

const struct liburcu_parts *liburcu_parts_seek(void)
{
    if (!FOLLOW(parts->were_sought)) {
        plugreg_read_end(plugreg_read_begin()); /* puts this thread on the list */
        sections_run_with_liburcus_locks(seek_with_locks);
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
