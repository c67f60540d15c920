/*
 * No call of ours is a cancellation point: a thread that died inside one would leave the lock, a
 * turn or a half-made change behind. The request takes effect at the host's own next such point.
 */
#ifndef REGISTRY_BASE_CANCELLATION_H
#define REGISTRY_BASE_CANCELLATION_H

/* Pairs may overlap in any order. */
void cancellation_defer(void);
void cancellation_allow(void);

#endif
