/* The glibc-hwcaps folders that the loader searches on this processor. */
#ifndef REGISTRY_LOADING_HWCAPS_H
#define REGISTRY_LOADING_HWCAPS_H

/* Best first, and ended by NULL. */
const char *const *hwcaps_levels(void);

#endif
