/*
 * Puts plugreg between liburcu and libc's mutex functions, by changing two of liburcu's imports. No
 * fork handler can do that job, since an earlier one may already have started threads in the child.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_HOOKS_H
#define REGISTRY_PROCESS_LIBURCU_HOOKS_H

#include "registry/process/liburcu_parts.h"

/* Where liburcu has the addresses of pthread_mutex_lock and pthread_mutex_unlock, or NULL. */
struct liburcu_imports {
    const struct dl_phdr_info *object;
    void **lock, **unlock;
};

struct liburcu_locks {
    pthread_mutex_t *of_handlers[LIBURCU_LOCKS];
    pthread_mutex_t *third; /* of a first read and of an exit; its fork handlers miss it */
};

/*
 * Once, at load. From then on, `hook` runs before liburcu takes or drops any mutex. It also finds
 * the locks, without waiting for them. False if the hook does not work.
 */
bool liburcu_hooks_install(struct liburcu_imports imports,
                           void (*hook)(const pthread_mutex_t *mutex), struct liburcu_locks *locks);

/* Makes a reader of a thread that holds the handlers' locks. The hook must work. */
void liburcu_hooks_register_holder(void);

#endif
