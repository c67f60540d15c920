#include "registry/process/liburcu_hooks.h"

#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/object.h"

typedef int mutex_function(pthread_mutex_t *mutex);

/* Published before the imports change. */
static mutex_function *next_lock, *next_unlock;
static void (*before_use)(void);

/* The thread that is trying the hook out, or 0. Only that thread uses the other two. */
static pthread_t trying_thread;
static jmp_buf end_of_trial;
static pthread_mutex_t *first_lock;

static int lock(pthread_mutex_t *mutex)
{
    if (pthread_equal(PEEK(trying_thread), pthread_self())) {
        first_lock = mutex;
        longjmp(end_of_trial, 1);
    }
    FOLLOW(before_use)();
    return FOLLOW(next_lock)(mutex);
}

static int unlock(pthread_mutex_t *mutex)
{
    FOLLOW(before_use)();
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

pthread_mutex_t *liburcu_hooks_install(struct liburcu_imports imports, void (*hook)(void))
{
    PUBLISH(before_use, hook);
    if (redirect(imports.object, imports.unlock, unlock, &next_unlock) &&
        redirect(imports.object, imports.lock, lock, &next_lock)) {
        PUBLISH(trying_thread, pthread_self());
        sections_feign_first_read(end_of_trial);
        PUBLISH(trying_thread, 0);
    }
    return first_lock;
}
