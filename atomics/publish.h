/* One word that a writer sets and readers follow without a lock. */
#ifndef ATOMICS_PUBLISH_H
#define ATOMICS_PUBLISH_H

/*
 * Whoever sees the value also sees all that was written before it. Each FOLLOW's acquire pairs with
 * the release in the PUBLISH of the same field. Writers exclude each other by other means.
 */
#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define FOLLOW(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

/* Reads a word that other threads may change, and orders nothing. */
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

#endif
