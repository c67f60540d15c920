/* liburcu's records of its readers. They lie in chunks of mapped memory, and are also on a list. */
#ifndef ATOMICS_RECORDS_H
#define ATOMICS_RECORDS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <urcu/list.h>

struct records {
    struct cds_list_head *readers, *chunks; /* the heads of the two lists */
    size_t first;                           /* the offset of a chunk's first record */
};

/* This thread's link in the list, or NULL if the records are not as liburcu's header says. */
struct cds_list_head *records_own_link(void);
const unsigned long *records_counter_of(const struct cds_list_head *link);

/*
 * With liburcu's locks, on a thread that has read, and with `readers` set: whether this is the head
 * of the chunks. If so, it completes `records`. It may be given any two words.
 */
bool records_try_chunks(struct records *records, struct cds_list_head *head);

/*
 * A stamp names the process that a record's thread lives in. In a child it tells the parent's
 * threads from new ones, which may have the same pthread_t. None of these needs a lock.
 */
void records_stamp_own(void);
void records_stamp_all(const struct records *records);
void records_end_parents_sections(const struct records *records);
bool records_have_unstamped_sections(const struct records *records);

/*
 * With the list's lock, in a child: frees the parent's records, and makes the lists and counts anew
 * from the others. It follows no link of a record, so a thread may have stopped anywhere in
 * liburcu.
 */
void records_rebuild(const struct records *records);

/*
 * With the list's lock: ends each section whose thread `lacks` its record, which liburcu keeps
 * under a key until the thread exits. A thread that first calls liburcu itself during a fork leaves
 * no stamp.
 */
void records_end_ownerless_sections(const struct records *records,
                                    bool (*lacks)(pthread_t thread, const void *record));

#endif
