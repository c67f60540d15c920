/* Finds the offsets by which inline code reaches two thread-local pointers. */
#ifndef ATOMICS_THREAD_WORDS_H
#define ATOMICS_THREAD_WORDS_H

#include <plugreg/detail/thread_words.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define THREAD_WORDS_MISSING                                                                \
    "liburcu has no static TLS: glibc's surplus was used up, or liburcu was in use before " \
    "plugreg was loaded"
#else
#define THREAD_WORDS_MISSING "the inline path needs x86-64 or aarch64"
#endif

/* This thread's pin counters; NULL until its first pin. */
extern __attribute__((visibility("hidden"))) _Thread_local char *plugreg_own_shards_;

/*
 * The offsets of liburcu's pointer to the thread's counter, and of plugreg_own_shards_; 0 where
 * glibc has no static TLS to spare. Ask before any other use of TLS: a library's first ordinary
 * access makes all of its TLS dynamic.
 */
ptrdiff_t thread_words_find_reader(void);
ptrdiff_t thread_words_find_shards(void);

/* Fills in plugreg_places_, for the inline readers. */
void thread_words_publish(struct plugreg_places_ places);

#endif
