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
    if (!PLUGREG_LIKELY_(offset))
        return word;
#if defined(__x86_64__)
    __asm__ __volatile__("mov {%%fs:(%1), %0|%0, fs:[%1]}" : "=r"(word) : "r"(offset));
#elif defined(__aarch64__)
    __asm__ __volatile__("mrs %0, tpidr_el0\n\tldr %0, [%0, %1]" : "=&r"(word) : "r"(offset));
#endif
    return word;
}

PLUGREG_END_DECLS

#endif
