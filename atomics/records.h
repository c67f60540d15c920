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
 * In a child, while no other thread can use liburcu: makes the lists and counts anew, with the
 * thread that forked as the only reader. It follows no link of a record, so a thread may have
 * stopped anywhere in liburcu.
 */
void records_rebuild(const struct records *records, pthread_t survivor);

#endif
