/*
 * Works out which subfolders the loader searches on this processor. All is decided at run time,
 * since a binary that was built on one glibc runs on newer ones.
 */
#include "registry/loading/hwcaps.h"

#include "atomics/publish.h"
#include "registry/loading/loader_setup.h"

#include <gnu/libc-version.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>

static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2", NULL};

static const char *kernels_platform(void)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    return platform ? platform : "";
}

#ifdef __x86_64__
#include <cpuid.h>

#define HWCAP_AVX512_1 (1 << 2)
#define SAVES_AVX 0x06
#define SAVES_AVX512 0xe6

/* As in <sys/platform/x86.h>, which came with the folders in glibc 2.33. */
struct leaf {
    unsigned reported[4];
    unsigned eax, ebx, ecx, edx; /* those that GLIBC_TUNABLES has left on */
};
const struct leaf *get_leaf(unsigned index) __asm__("__x86_get_cpuid_feature_leaf")
    __attribute__((weak));

static bool has_all(unsigned features, unsigned wanted)
{
    return (features & wanted) == wanted;
}

static size_t levels_of(unsigned basic, unsigned newer, unsigned extended)
{
    if (!has_all(basic,
                 bit_CMPXCHG16B | bit_POPCNT | bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2) ||
        !has_all(extended, bit_LAHF_LM))
        return 0;
    if (!has_all(basic, bit_AVX | bit_F16C | bit_FMA | bit_MOVBE | bit_OSXSAVE) ||
        !has_all(newer, bit_AVX2 | bit_BMI | bit_BMI2) || !has_all(extended, bit_LZCNT))
        return 1;
    unsigned wide = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    return has_all(newer, wide) ? 3 : 2;
}

/* The wide registers count only if the kernel saves them. */
static size_t levels_of_processor(void)
{
    unsigned unused, basic, newer = 0, extended, saved = 0;
    __cpuid(1, unused, unused, basic, unused);
    __cpuid(0x80000001, unused, unused, extended, unused);
    if (has_all(basic, bit_OSXSAVE)) {
        __cpuid_count(7, 0, unused, newer, unused, unused);
        __asm__("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    }
    size_t count = levels_of(basic, newer, extended);
    size_t most = has_all(saved, SAVES_AVX512) ? 3 : has_all(saved, SAVES_AVX) ? 2 : 1;
    return count < most ? count : most;
}

static size_t count_levels(void)
{
    if (get_leaf)
        return levels_of(get_leaf(0)->ecx, get_leaf(1)->ebx, get_leaf(2)->ecx);
    /* RHEL 8's glibc 2.28 has the folders without that call. */
    static size_t plus_one;
    if (!FOLLOW(plus_one))
        PUBLISH(plus_one, 1 + (loader_mentions("glibc-hwcaps") ? levels_of_processor() : 0));
    return FOLLOW(plus_one) - 1;
}

/*
 * glibc says "haswell" only on Intel's processors. The answer is kept, since cpuid is slow in a
 * virtual machine.
 */
const char *hwcaps_platform(void)
{
    static const char *platform;
    unsigned unused, vendor;
    if (!FOLLOW(platform)) {
        __cpuid(0, unused, vendor, unused, unused);
        bool is_haswell = vendor == signature_INTEL_ebx && (!get_leaf || count_levels() > 1);
        PUBLISH(platform, is_haswell ? "haswell" : kernels_platform());
    }
    return FOLLOW(platform);
}

static void add_features(const char **names)
{
    if (getauxval(AT_HWCAP) & HWCAP_AVX512_1)
        *names++ = "avx512_1";
    *names = "x86_64";
}
#else
static size_t count_levels(void)
{
    return 0;
}

const char *hwcaps_platform(void)
{
    return kernels_platform();
}

static void add_features(const char **names)
{
#ifdef __aarch64__
    if (getauxval(AT_HWCAP) & HWCAP_ATOMICS)
        *names = "atomics";
#endif
    (void)names;
}
#endif

const char *const *hwcaps_levels(void)
{
    return &levels[sizeof levels / sizeof *levels - 1 - count_levels()];
}

struct legacy_hwcaps hwcaps_legacy(void)
{
    if (strverscmp(gnu_get_libc_version(), "2.37") >= 0)
        return (struct legacy_hwcaps){{NULL}};
    struct legacy_hwcaps legacy = {{"tls", hwcaps_platform()}};
    add_features(legacy.names + (*legacy.names[1] ? 2 : 1));
    return legacy;
}
