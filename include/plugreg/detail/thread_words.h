/*
 * How inline code reaches this thread's state with no TLS relocation of its own, which could make
 * a dlopen fail. Nothing here is for callers.
 */
#ifndef PLUGREG_DETAIL_THREAD_WORDS_H
#define PLUGREG_DETAIL_THREAD_WORDS_H

#include <plugreg/detail/base.h>

PLUGREG_BEGIN_DECLS

/* Fixed when plugreg is loaded. An offset is from the thread pointer, or 0 for the slow path. */
struct plugreg_places_ {
    ptrdiff_t reader;           /* the offset of liburcu's pointer to this thread's counter */
    const unsigned long *grace; /* liburcu's global counter */
};
PLUGREG_DATA_ extern const struct plugreg_places_ plugreg_places_;

/*
 * The pointer at that offset, or NULL. The asm is volatile so that the compiler never reuses a
 * result: a fibre may be on another thread after any call.
 */
PLUGREG_INLINE void *plugreg_thread_word_(ptrdiff_t offset)
{
    void *word = PLUGREG_NULL_;
#if defined(__x86_64__)
    /*
     * One test catches both an offset of 0 and a NULL pointer. The load from offset 0 is harmless.
     * A real offset is negative, so it has bits in common with a real pointer; and if it ever had
     * none, the slow path would be right too.
     */
    __asm__ __volatile__("mov {%%fs:(%1), %0|%0, fs:[%1]}" : "=r"(word) : "r"(offset));
    if (!PLUGREG_LIKELY_(PLUGREG_CAST_(ptrdiff_t, word) & offset))
        return PLUGREG_NULL_;
    /* Without this, gcc forgets that `word` is not NULL, and the caller tests it again. */
    __asm__("" : "+r"(word));
    if (!word)
        __builtin_unreachable();
#elif defined(__aarch64__)
    if (PLUGREG_LIKELY_(offset))
        __asm__ __volatile__("mrs %0, tpidr_el0\n\tldr %0, [%0, %1]" : "=&r"(word) : "r"(offset));
#else
    (void)offset;
#endif
    return word;
}

/*
 * Adds to a counter that only this thread writes, and stores it with that memory order. clang makes
 * one x86 instruction of this, but gcc makes three.
 */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define PLUGREG_OWN_ADD_(counter, change, order) \
    __asm__ __volatile__("add{q %1, %0| %0, %1}" : "+m"(*(counter)) : "e"(change) : "memory")
#else
#define PLUGREG_OWN_ADD_(counter, change, order) \
    __atomic_store_n(counter, __atomic_load_n(counter, __ATOMIC_RELAXED) + (change), order)
#endif

PLUGREG_END_DECLS

#endif
