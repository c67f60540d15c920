/*
 * Turns: one thread at a time does a piece of work, such as a lazy load, in order of arrival.
 * Unlike a mutex, a turn cannot deadlock with the dynamic loader or with another turn, and a fork
 * does not leave it taken.
 */
#ifndef PLUGREG_TURN_H
#define PLUGREG_TURN_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/* What the work is, for the message of a failure. */
enum plugreg_turn {
    PLUGREG_TURN_LOAD,
    PLUGREG_TURN_HOOK,
};

/*
 * Calls `work` once no other thread has a turn on `object`, which is any address, and returns what
 * it returns. It waits as long as that takes, and makes no system call unless it waits.
 *
 * It fails without calling `work` if the wait could never end: with PLUGREG_WOULD_DEADLOCK if the
 * turn is this thread's already, or its holder waits for one that is; with PLUGREG_TIMEOUT after
 * PLUGREG_HOOK_WAIT_MS in a constructor or destructor, whose loader's lock the holder may need.
 */
PLUGREG_API enum plugreg_status
plugreg_take_turn(const void *object, enum plugreg_turn kind,
                  enum plugreg_status (*work)(void *user, char **why), void *user, char **why);

PLUGREG_END_DECLS

#endif
