#include "registry/loading/hwcaps.h"

#include <stddef.h>

static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", NULL};

/* The header came with the folders, in glibc 2.33. It reports what GLIBC_TUNABLES left on. */
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>

#define HAS(feature) CPU_FEATURE_ACTIVE(feature)

static size_t count_levels(void)
{
    if (!(HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) && HAS(SSSE3) &&
          HAS(SSE4_1) && HAS(SSE4_2)))
        return 0;
    if (!(HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(FMA) && HAS(LZCNT) &&
          HAS(MOVBE) && HAS(OSXSAVE)))
        return 1;
    return HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) && HAS(AVX512VL) ? 3 : 2;
}
#else
static size_t count_levels(void)
{
    return 0;
}
#endif

const char *const *hwcaps_levels(void)
{
    return &levels[sizeof levels / sizeof *levels - 1 - count_levels()];
}
