/* Defines THREAD_SANITIZER in a build with it, under gcc or clang. */
#ifndef ATOMICS_THREAD_SANITIZER_H
#define ATOMICS_THREAD_SANITIZER_H

#if defined(__SANITIZE_THREAD__)
#define THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define THREAD_SANITIZER 1
#endif
#endif

#endif
