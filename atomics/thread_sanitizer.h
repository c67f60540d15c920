/* All that ThreadSanitizer is told, about orderings that it cannot see. */
#ifndef ATOMICS_THREAD_SANITIZER_H
#define ATOMICS_THREAD_SANITIZER_H

#if defined(__SANITIZE_THREAD__)
#define THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define THREAD_SANITIZER 1
#endif
#endif

#ifdef THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);

/* For what membarrier or Concurrency Kit's assembly orders: a release happens before an acquire. */
#define TSAN_RELEASE(address) __tsan_release((void *)(address))
#define TSAN_ACQUIRE(address) __tsan_acquire((void *)(address))
/* It sees the dynamic loader allocate and free its records, but not the lock around that. */
#define TSAN_LOADER_BEGIN() AnnotateIgnoreReadsBegin(__FILE__, __LINE__)
#define TSAN_LOADER_END() AnnotateIgnoreReadsEnd(__FILE__, __LINE__)
#else
#define TSAN_RELEASE(address) ((void)(address))
#define TSAN_ACQUIRE(address) ((void)(address))
#define TSAN_LOADER_BEGIN() ((void)0)
#define TSAN_LOADER_END() ((void)0)
#endif

#endif
