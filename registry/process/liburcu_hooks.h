/*
 * Puts plugreg between liburcu and libc's mutex functions, by changing two of liburcu's imports. No
 * fork handler can do that job, since an earlier one may already have started threads in the child.
 */
#ifndef REGISTRY_PROCESS_LIBURCU_HOOKS_H
#define REGISTRY_PROCESS_LIBURCU_HOOKS_H

#include <link.h>
#include <pthread.h>
#include <stdbool.h>

/* Where liburcu has the addresses of pthread_mutex_lock and pthread_mutex_unlock, or NULL. */
struct liburcu_imports {
    const struct dl_phdr_info *object;
    void **lock, **unlock;
};

/*
 * Once, at load. From then on, `hook` runs before liburcu takes or drops any mutex. With no wait,
 * it notes the two locks of liburcu's fork handlers among the parts, and gives the third, which a
 * first read and an exit take. False if the hook does not work.
 */
bool liburcu_hooks_install(struct liburcu_imports imports,
                           void (*hook)(const pthread_mutex_t *mutex),
                           pthread_mutex_t **third_lock);

/* Makes a reader of a thread that holds the handlers' locks. The hook must work. */
void liburcu_hooks_register_holder(void);

#endif
