/* liburcu's header has the record. The chunks are those of src/urcu-bp.c, from 0.11 on. */
#include "atomics/records.h"

#include "atomics/liburcu.h"
#include "atomics/sections.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RECORD_SIZE sizeof(struct urcu_bp_reader)
#define SMALLEST_PAGE 4096

/* Not through the struct, since some releases do not align their records as it says. */
#define TYPE_OF(field) __typeof__(((struct urcu_bp_reader *)0)->field)
#define FIELD(record, field) \
    (*(TYPE_OF(field) *)(void *)((record) + offsetof(struct urcu_bp_reader, field)))

struct chunk {
    size_t size, used;
    struct cds_list_head link;
};

static char *own_record(void)
{
    return (char *)URCU_TLS(urcu_bp_reader);
}

struct cds_list_head *records_own_link(void)
{
    if (!sections_know_counters() || !pthread_equal(FIELD(own_record(), tid), pthread_self()))
        return NULL;
    return &FIELD(own_record(), node);
}

static char *record_of(const struct cds_list_head *link)
{
    return (char *)link - offsetof(struct urcu_bp_reader, node);
}

const unsigned long *records_counter_of(const struct cds_list_head *link)
{
    return &FIELD(record_of(link), ctr);
}

/* The releases that do not align their records count them in bytes. */
static size_t unit(const struct records *records)
{
    return records->first == sizeof(struct chunk) ? RECORD_SIZE : 1;
}

/* A chunk that is just being added has no link to the head yet. */
static struct chunk *chunk_after(const struct records *records, const struct cds_list_head *link)
{
    struct cds_list_head *next = link->next;
    return next && next != records->chunks ? cds_list_entry(next, struct chunk, link) : NULL;
}

/* NULL past the last. */
static char *record_at(const struct records *records, struct chunk *chunk, size_t index)
{
    return index < chunk->size / unit(records)
               ? (char *)chunk + records->first + index * RECORD_SIZE
               : NULL;
}

/* A wait of no time asks the kernel to read the word, which gives an error instead of a signal. */
static bool is_readable(const void *address)
{
    int saved_errno = errno;
    bool is = !syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, 1, &(struct timespec){0}) ||
              errno != EFAULT;
    errno = saved_errno;
    return is;
}

__attribute__((no_sanitize("address", "thread"))) static bool
is_chunk_after(const struct cds_list_head *link, const struct cds_list_head *previous)
{
    return (uintptr_t)link % SMALLEST_PAGE == offsetof(struct chunk, link) && is_readable(link) &&
           link->prev == previous;
}

/* Chunks start on a page, and their counts must add up to the readers on the list. */
bool records_try_chunks(struct records *records, struct cds_list_head *head)
{
    struct records trial = {records->readers, head, (uintptr_t)own_record() % RECORD_SIZE};
    size_t used = 0;
    bool has_own = false;
    for (struct cds_list_head *link = head; link->next != head; link = link->next) {
        if (!is_chunk_after(link->next, link))
            return false;
        struct chunk *chunk = chunk_after(&trial, link);
        used += chunk->used;
        size_t index = ((uintptr_t)own_record() - (uintptr_t)chunk) / RECORD_SIZE;
        has_own |= record_at(&trial, chunk, index) == own_record();
    }
    for (const struct cds_list_head *link = trial.readers; (link = link->next) != trial.readers;)
        used -= unit(&trial);
    if (used || !has_own || trial.first < sizeof(struct chunk))
        return false;
    *records = trial;
    return true;
}

/*
 * The record is off the list, but stays taken. If its thread was exiting, glibc gives its key
 * values to the next thread on that stack, whose exit then frees the record (reclaim_stacks).
 * liburcu's fork handler would free it too, unless it named the survivor.
 */
static void set_aside(char *record, pthread_t survivor)
{
    FIELD(record, alloc) = 1;
    FIELD(record, ctr) = 0;
    FIELD(record, tid) = survivor;
    CDS_INIT_LIST_HEAD(&FIELD(record, node));
}

static void rebuild_chunk(const struct records *records, struct chunk *chunk, pthread_t survivor)
{
    char *record;
    chunk->used = 0;
    for (size_t i = 0; (record = record_at(records, chunk, i)); i++) {
        /* One that is free but has links may have been freed just now, by liburcu's handler. */
        if (!FIELD(record, alloc) && !FIELD(record, node).next)
            continue;
        chunk->used += unit(records);
        if (!FIELD(record, alloc) || !pthread_equal(FIELD(record, tid), survivor))
            set_aside(record, survivor);
        else if (!cds_list_empty(&FIELD(record, node))) /* not set aside by an earlier fork */
            cds_list_add(&FIELD(record, node), records->readers);
    }
}

void records_rebuild(const struct records *records, pthread_t survivor)
{
    struct chunk *next = chunk_after(records, records->chunks);
    CDS_INIT_LIST_HEAD(records->readers);
    CDS_INIT_LIST_HEAD(records->chunks);
    for (struct chunk *chunk; (chunk = next);) {
        next = chunk_after(records, &chunk->link);
        cds_list_add_tail(&chunk->link, records->chunks);
        rebuild_chunk(records, chunk, survivor);
    }
}
