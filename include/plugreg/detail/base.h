/* What every plugreg header needs: the version, linkage and compiler hints. */
#ifndef PLUGREG_DETAIL_BASE_H
#define PLUGREG_DETAIL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLUGREG_VERSION "1.1.0"

/* Names that end in an underscore serve the inline functions. Do not use them yourself. */

#ifdef __cplusplus
#define PLUGREG_BEGIN_DECLS extern "C" {
#define PLUGREG_END_DECLS }
#define PLUGREG_NULL_ nullptr
#define PLUGREG_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define PLUGREG_BEGIN_DECLS
#define PLUGREG_END_DECLS
#define PLUGREG_NULL_ NULL
#define PLUGREG_CAST_(type, value) ((type)(value))
#endif

#define PLUGREG_DATA_ __attribute__((visibility("default")))
/*
 * noplt binds these calls when the caller is loaded. With lazy binding, another copy of plugreg
 * that became global later would take over the calls that had not been made yet.
 */
#if __has_attribute(noplt)
#define PLUGREG_API __attribute__((visibility("default"), noplt))
#else
#define PLUGREG_API __attribute__((visibility("default")))
#endif
/*
 * Each of our libraries also exports its inline calls: one of its files defines PLUGREG_INLINE as
 * this before it includes the headers.
 */
#define PLUGREG_INLINE_AS_EXPORT_ PLUGREG_API extern inline __attribute__((always_inline))
#ifndef PLUGREG_INLINE
#define PLUGREG_INLINE static inline __attribute__((always_inline, unused))
#endif
#define PLUGREG_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define PLUGREG_COLD_ __attribute__((cold))
#define PLUGREG_LIKELY_(condition) __builtin_expect(!!(condition), 1)

typedef void *plugreg_call_fn_(void *(*open)(const char *, int), const char *name, int mode);

#define PLUGREG_HERE_MARK_ 0x21726567756c7089ULL

/* What plugreg_here points to. `call` runs dlopen from inside the library that holds this. */
struct plugreg_here_ {
    unsigned long long mark; /* tells this struct from any other address that a caller passes */
    plugreg_call_fn_ *call;
};

/* The loader takes dlopen's caller from its return address, so this must not be a tail call. */
PLUGREG_INLINE void *plugreg_call_here_(void *(*open)(const char *, int), const char *name,
                                        int mode)
{
    void *handle = open(name, mode);
    __asm__ __volatile__("" : "+r"(handle));
    return handle;
}

/*
 * An address inside the program or library that calls this. Functions whose names end in _from
 * take one, to search as that library's own dlopen would and to keep it open while its hooks run.
 * A return address would not do: a tail call gives the wrong one.
 */
PLUGREG_INLINE const void *plugreg_here(void)
{
    static const struct plugreg_here_ anchor = {PLUGREG_HERE_MARK_, plugreg_call_here_};
    return &anchor;
}

#ifdef __cplusplus
#define PLUGREG_CONVERT_(type, value) static_cast<type>(value)
#else
#define PLUGREG_CONVERT_(type, value) ((type) + (value)) /* the plus rejects a pointer */
#endif

#endif
