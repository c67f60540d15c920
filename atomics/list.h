/*
 * A list that readers walk while one writer at a time changes it: Concurrency Kit's CK_LIST. An
 * insertion has a store fence, and a reader's loads depend on the link, so it sees a whole item. A
 * reader that stands on a removed item walks on, so the item must last until it has left.
 */
#ifndef ATOMICS_LIST_H
#define ATOMICS_LIST_H

#include "atomics/thread_sanitizer.h"

#include <ck_queue.h>
#include <stddef.h>

/* Embedded in each item, as the member `link`. */
struct list_link {
    CK_LIST_ENTRY(list_link) entry;
};

/* All zero is an empty list. */
CK_LIST_HEAD(list, list_link);

/* The item that embeds `link`, or NULL. The acquire pairs with the release at its insertion. */
static inline void *list_item(struct list_link *link, size_t offset)
{
    if (!link)
        return NULL;
    TSAN_ACQUIRE(link);
    return (char *)link - offset;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_FIRST_OF(type, list) ((type *)list_item(CK_LIST_FIRST(list), offsetof(type, link)))
#define LIST_EACH(type, item, list)                    \
    for (type *item = LIST_FIRST_OF(type, list); item; \
         item = list_item(CK_LIST_NEXT(&item->link, entry), offsetof(type, link)))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_push(struct list *list, struct list_link *link)
{
    TSAN_RELEASE(link);
    CK_LIST_INSERT_HEAD(list, link, entry);
}

static inline void list_append(struct list *list, struct list_link *link)
{
    struct list_link *last = CK_LIST_FIRST(list);
    if (!last) {
        list_push(list, link);
        return;
    }
    while (CK_LIST_NEXT(last, entry))
        last = CK_LIST_NEXT(last, entry);
    TSAN_RELEASE(link);
    CK_LIST_INSERT_AFTER(last, link, entry);
}

static inline void list_remove(struct list_link *link)
{
    CK_LIST_REMOVE(link, entry);
}

#endif
