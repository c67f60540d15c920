/*
 * Takes liburcu through a fork, beside a host that uses it too. Its fork handlers lock two plain
 * mutexes, so a second call of them hangs; and without any, a child waits for readers that it does
 * not have.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_FORK_H
#define REGISTRY_PROCESS_LIBURCU_FORK_H

#include <link.h>
#include <stdbool.h>

/* At load. With `handlers`, a host may have installed liburcu's before ours. */
void liburcu_fork_set_up(const struct dl_phdr_info *object, bool handlers);

/* As sections_synchronize, but never during a fork. */
bool liburcu_synchronize(void);

struct liburcu_fork {
    enum {
        LOCKS_OUT_OF_REACH, /* inside a read section, or behind a stuck reader */
        LOCKS_HELD_FOR_US,  /* a handler that ran before ours has taken them */
        LOCKS_LEFT,         /* a handler that runs after ours may want them */
        LOCKS_OURS          /* we call liburcu's handlers ourselves */
    } locks;
    bool holds_periods; /* no grace period can start: see other_copies_periods */
};

/* The two steps before a fork, both without the writer lock. The first ends all grace periods. */
struct liburcu_fork liburcu_fork_begin(unsigned patience_ms);
void liburcu_fork_lock(const struct liburcu_fork *fork);

void liburcu_fork_end_in_parent(const struct liburcu_fork *fork);
/* Whether the child can use liburcu. */
bool liburcu_fork_end_in_child(const struct liburcu_fork *fork);

#endif
