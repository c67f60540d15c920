/* Keeps a host's library open while one of our threads runs its hooks. */
#ifndef REGISTRY_LOADING_HOSTS_H
#define REGISTRY_LOADING_HOSTS_H

#include "registry/loading/loader.h"
#include "registry/process/reclaimer.h"

/* Notes the library that holds `address`, which may be NULL. Call these without the lock. */
void hosts_set(struct hosts *hosts, int place, const void *address);

/* The two operations of struct reclaim_owner. */
bool hosts_hold(const struct hosts *hosts, void *handles[HOSTS_MAX]);
void hosts_release(void *handles[HOSTS_MAX]);

#endif
