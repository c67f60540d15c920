/* The subfolders that the loader searches, in each folder, for builds that suit this processor. */
#ifndef REGISTRY_LOADING_HWCAPS_H
#define REGISTRY_LOADING_HWCAPS_H

/* Those in glibc-hwcaps: best first, and ended by NULL. */
const char *const *hwcaps_levels(void);

/* Before glibc 2.37 it also searched each subsequence of these as a path: tls/haswell, tls, ... */
struct legacy_hwcaps {
    const char *names[5]; /* ended by NULL */
};
struct legacy_hwcaps hwcaps_legacy(void);

/* What $PLATFORM stands for. */
const char *hwcaps_platform(void);

#endif
