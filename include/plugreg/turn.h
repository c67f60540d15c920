/**
 * @file
 * Turns: one thread at a time does a piece of work, such as a lazy load.
 *
 * Threads go in order of arrival. Unlike a mutex, a turn cannot deadlock with the dynamic loader or
 * with another turn, and a fork does not leave it taken.
 */
#ifndef PLUGREG_TURN_H
#define PLUGREG_TURN_H

#include <plugreg/status.h>

PLUGREG_BEGIN_DECLS

/** What the work of a turn is, for the message of a failure. */
enum plugreg_turn {
    PLUGREG_TURN_LOAD, /**< The message speaks of a load. */
    PLUGREG_TURN_HOOK, /**< The message speaks of a hook. */
};

/**
 * Runs a function once no other thread has a turn on the same object.
 *
 * @param object any address; it only names the turn
 * @param work gets `user` and `why`, and runs on this thread
 * @return What `work` returns. It fails without calling `work` where the wait could never end. That
 * is PLUGREG_WOULD_DEADLOCK if the turn is this thread's already, or its holder waits for one that
 * is. In a constructor or destructor it is PLUGREG_TIMEOUT after PLUGREG_HOOK_WAIT_MS, since the
 * holder may need the loader's lock, which this thread has.
 * @threads Any thread. Waits as long as it takes, and makes no system call unless it waits.
 */
PLUGREG_API enum plugreg_status
plugreg_take_turn(const void *object, enum plugreg_turn kind,
                  enum plugreg_status (*work)(void *user, char **why), void *user, char **why);

PLUGREG_END_DECLS

#endif
