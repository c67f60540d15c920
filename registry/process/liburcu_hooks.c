#include "registry/process/liburcu_hooks.h"

#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/object.h"
#include "registry/process/held_locks.h"

#include <plugreg/read.h>

typedef int mutex_function(pthread_mutex_t *mutex);

/* Published before the imports change. */
static mutex_function *next_lock, *next_unlock;
static void (*before_use)(const pthread_mutex_t *mutex);

/*
 * A thread on an errand has its calls treated in another way. The flag spares all others the lookup
 * of their TLS. It may stay set in a child.
 */
static bool may_be_on_errand;
static _Thread_local enum errand {
    NO_ERRAND,
    TRYING_THE_HOOK,
    REGISTERING_AS_HOLDER
} errand;

/* Only the thread on an errand uses these. */
static jmp_buf end_of_trial;
static pthread_mutex_t *first_lock, *skipped_lock;

static void set_errand(enum errand next)
{
    errand = next;
    PUBLISH(may_be_on_errand, next != NO_ERRAND);
}

static bool is_on(enum errand wanted)
{
    return PEEK(may_be_on_errand) && errand == wanted;
}

static int lock(pthread_mutex_t *mutex)
{
    if (is_on(TRYING_THE_HOOK)) {
        first_lock = mutex;
        longjmp(end_of_trial, 1);
    }
    if (is_on(REGISTERING_AS_HOLDER) && held_locks_owner(mutex) == held_locks_own_name()) {
        skipped_lock = mutex;
        return 0;
    }
    FOLLOW(before_use)(mutex);
    return FOLLOW(next_lock)(mutex);
}

static int unlock(pthread_mutex_t *mutex)
{
    if (is_on(REGISTERING_AS_HOLDER) && mutex == skipped_lock)
        return 0;
    FOLLOW(before_use)(mutex);
    return FOLLOW(next_unlock)(mutex);
}

/* The old address is final even under lazy binding, since this thread has read before. */
static bool redirect(const struct dl_phdr_info *object, void **import, mutex_function *ours,
                     mutex_function **next)
{
    if (!import)
        return false;
    PUBLISH(*next, __extension__(mutex_function *) * import);
    return object_change_import(object, import, __extension__(void *) ours);
}

pthread_mutex_t *liburcu_hooks_install(struct liburcu_imports imports,
                                       void (*hook)(const pthread_mutex_t *mutex))
{
    PUBLISH(before_use, hook);
    if (redirect(imports.object, imports.unlock, unlock, &next_unlock) &&
        redirect(imports.object, imports.lock, lock, &next_lock)) {
        set_errand(TRYING_THE_HOOK);
        sections_feign_first_read(end_of_trial);
        set_errand(NO_ERRAND);
    }
    return first_lock;
}

void liburcu_hooks_register_holder(void)
{
    set_errand(REGISTERING_AS_HOLDER);
    plugreg_read_end(plugreg_read_begin());
    set_errand(NO_ERRAND);
}
