/*
 * A word that a thread claims before it uses something, and that the thing's remover looks at.
 *
 * A user does CLAIM and then CLAIM_READ of the pointer. A remover does WITHDRAW of the pointer and
 * then CLAIM_READ of every word. All four are sequentially consistent, so the user sees that the
 * pointer is gone, or the remover sees the claim. A claim ends with PUBLISH or CLAIM_SUBTRACT,
 * which show the user's work to that read and to the next CLAIM.
 */
#ifndef ATOMICS_CLAIM_H
#define ATOMICS_CLAIM_H

/* True if the word held `seen` and now holds `value`. Otherwise `seen` is what it holds. */
#define CLAIM(word, seen, value) \
    __atomic_compare_exchange_n(&(word), &(seen), value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define CLAIM_READ(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define WITHDRAW(word, value) __atomic_store_n(&(word), value, __ATOMIC_SEQ_CST)

/* Gives what the word held before. */
#define CLAIM_SUBTRACT(word, amount) __atomic_fetch_sub(&(word), amount, __ATOMIC_SEQ_CST)

#endif
