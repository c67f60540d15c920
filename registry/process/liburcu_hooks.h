/*
 * Puts plugreg between liburcu and libc's mutex functions, by changing two of liburcu's imports. No
 * fork handler can do that job, since an earlier one may already have started threads in the child.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_HOOKS_H
#define REGISTRY_PROCESS_LIBURCU_HOOKS_H

#include <link.h>
#include <pthread.h>

/* Where liburcu has the addresses of pthread_mutex_lock and pthread_mutex_unlock, or NULL. */
struct liburcu_imports {
    const struct dl_phdr_info *object;
    void **lock, **unlock;
};

/*
 * Once, at load. From then on, `hook` runs before liburcu takes or drops any mutex. Gives the one
 * that a first read takes first, or NULL if the hook does not work.
 */
pthread_mutex_t *liburcu_hooks_install(struct liburcu_imports imports,
                                       void (*hook)(const pthread_mutex_t *mutex));

/* Makes a reader of a thread that holds the locks of liburcu's fork handlers. The hook must work.
 */
void liburcu_hooks_register_holder(void);

#endif
