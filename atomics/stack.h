/*
 * A list that any thread adds to without a lock, and that never loses an item: Concurrency Kit's
 * ck_stack. A push has a store fence, and a reader's loads depend on the link.
 */
#ifndef ATOMICS_STACK_H
#define ATOMICS_STACK_H

#include "atomics/list.h"

#include <ck_stack.h>

/* Each item has a `ck_stack_entry_t link`. A zeroed ck_stack_t is empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define STACK_EACH(type, item, stack)                                                          \
    for (type *item = list_item((void *)ck_pr_load_ptr(&(stack)->head), offsetof(type, link)); \
         item; item = list_item((void *)ck_pr_load_ptr(&item->link.next), offsetof(type, link)))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void stack_push(ck_stack_t *stack, ck_stack_entry_t *link)
{
    TSAN_RELEASE(link);
    ck_stack_push_upmc(stack, link);
}

#endif
