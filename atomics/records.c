/* liburcu's header has the record. The chunks are those of src/urcu-bp.c, from 0.11 on. */
#include "atomics/records.h"

#include "atomics/liburcu.h"
#include "atomics/publish.h"
#include "atomics/sections.h"

#include <plugreg/read.h>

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
    struct cds_list_head *next = PEEK(link->next);
    return next && next != records->chunks ? cds_list_entry(next, struct chunk, link) : NULL;
}

/* NULL past the last. */
static char *record_at(const struct records *records, struct chunk *chunk, size_t index)
{
    return index < PEEK(chunk->size) / unit(records)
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

/* liburcu sets `alloc` to 1 for each new reader, and only ever tests it against 0. */
static int own_stamp(void)
{
    return -getpid();
}

/* The record's thread may be giving it up at the same time. */
static void stamp(char *record, int value)
{
    int seen = PEEK(FIELD(record, alloc));
    if (seen && seen != value)
        __atomic_compare_exchange_n(&FIELD(record, alloc), &seen, value, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

static bool is_parents(char *record, int own)
{
    int seen = PEEK(FIELD(record, alloc));
    return seen < 0 && seen != own && record != own_record();
}

/* A walk starts with all but `records` zero. */
struct walk {
    const struct records *records;
    struct chunk *chunk;
    size_t index;
};

static char *next_record(struct walk *walk)
{
    char *record = walk->chunk ? record_at(walk->records, walk->chunk, walk->index++) : NULL;
    if (record)
        return record;
    walk->chunk =
        chunk_after(walk->records, walk->chunk ? &walk->chunk->link : walk->records->chunks);
    walk->index = 1;
    return walk->chunk ? record_at(walk->records, walk->chunk, 0) : NULL;
}

void records_stamp_own(void)
{
    if (records_own_link())
        stamp(own_record(), own_stamp());
}

void records_stamp_all(const struct records *records)
{
    int own = own_stamp();
    struct walk walk = {.records = records};
    for (char *record; (record = next_record(&walk));)
        stamp(record, own);
}

void records_end_parents_sections(const struct records *records)
{
    int own = own_stamp();
    struct walk walk = {.records = records};
    for (char *record; (record = next_record(&walk));)
        if (is_parents(record, own))
            __atomic_store_n(&FIELD(record, ctr), 0, __ATOMIC_RELAXED);
}

static bool is_in_section(char *record)
{
    return PEEK(FIELD(record, ctr)) & PLUGREG_DEPTH_MASK_;
}

bool records_have_unstamped_sections(const struct records *records)
{
    struct walk walk = {.records = records};
    for (char *record; (record = next_record(&walk));)
        if (PEEK(FIELD(record, alloc)) > 0 && is_in_section(record))
            return true;
    return false;
}

static void rebuild_chunk(const struct records *records, struct chunk *chunk, int own)
{
    char *record;
    chunk->used = 0;
    for (size_t i = 0; (record = record_at(records, chunk, i)); i++) {
        if (is_parents(record, own))
            FIELD(record, alloc) = 0;
        if (PEEK(FIELD(record, alloc))) {
            cds_list_add(&FIELD(record, node), records->readers);
            chunk->used += unit(records);
        } else if (FIELD(record, ctr)) {
            FIELD(record, ctr) = 0;
        }
    }
}

void records_rebuild(const struct records *records)
{
    int own = own_stamp();
    struct chunk *next = chunk_after(records, records->chunks);
    CDS_INIT_LIST_HEAD(records->readers);
    CDS_INIT_LIST_HEAD(records->chunks);
    for (struct chunk *chunk; (chunk = next);) {
        next = chunk_after(records, &chunk->link);
        cds_list_add_tail(&chunk->link, records->chunks);
        rebuild_chunk(records, chunk, own);
    }
}

void records_end_ownerless_sections(const struct records *records,
                                    bool (*lacks)(pthread_t thread, const void *record))
{
    struct walk walk = {.records = records};
    for (char *record; (record = next_record(&walk));) {
        /* The last test is for a liburcu or a glibc that keeps the records elsewhere. */
        if (record != own_record() && is_in_section(record) && lacks(FIELD(record, tid), record) &&
            !lacks(pthread_self(), own_record()))
            __atomic_store_n(&FIELD(record, ctr), 0, __ATOMIC_RELAXED);
    }
}
