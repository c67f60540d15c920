/*
 * Turns: one thread at a time does a piece of work, such as a lazy load. Unlike a mutex, a turn
 * cannot deadlock with the dynamic loader and is not left taken by a fork. The price is that a
 * waiter's patience is bounded, so the work must still be safe if two threads do it at once.
 */
#ifndef PLUGREG_TURN_H
#define PLUGREG_TURN_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

enum plugreg_turn {
    PLUGREG_TURN_LOAD, /* others wait up to 1 s, or 10 s while a slot's init hook runs */
    PLUGREG_TURN_HOOK, /* others wait up to 10 s */
};

/*
 * Calls `work` once no other thread has a turn on `object`, which is any address, and returns what
 * it returns. PLUGREG_WOULD_DEADLOCK if this thread has that turn already. Where no other thread
 * is in the way, it makes no system call.
 */
PLUGREG_API enum plugreg_status
plugreg_take_turn(const void *object, enum plugreg_turn kind,
                  enum plugreg_status (*work)(void *user, char **why), void *user, char **why);

PLUGREG_END_DECLS

#endif
