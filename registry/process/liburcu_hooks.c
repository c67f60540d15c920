#include "registry/process/liburcu_hooks.h"

#include "atomics/publish.h"
#include "atomics/sections.h"
#include "registry/base/object.h"
#include "registry/process/held_locks.h"
#include "registry/process/liburcu_parts.h"

#include <plugreg/read.h>

typedef int mutex_function(pthread_mutex_t *mutex);

/* Published before the imports change. */
static mutex_function *next_lock, *next_unlock;
static void (*before_use)(const pthread_mutex_t *mutex);

/*
 * A thread on an errand skips some locks. It is known by its pthread_t and its id, since a fork may
 * leave these set and give the first to a new thread. A flag in TLS would allocate inside liburcu.
 */
static pthread_t errand_thread;
static int errand_name;

/* Only that thread uses these. Its errand is a trial while `to_note` is not 0. */
static size_t to_note;
static pthread_mutex_t **next_note, *skipped_lock;
static jmp_buf end_of_trial;

static void begin_errand(void)
{
    to_note = 0;
    skipped_lock = NULL;
    PUBLISH(errand_name, held_locks_own_name());
    PUBLISH(errand_thread, pthread_self());
}

static void end_errand(void)
{
    PUBLISH(errand_thread, 0);
}

static bool is_on_errand(void)
{
    return pthread_equal(PEEK(errand_thread), pthread_self()) &&
           PEEK(errand_name) == held_locks_own_name();
}

static bool errand_skips(pthread_mutex_t *mutex)
{
    if (to_note) {
        *next_note++ = mutex;
        if (!--to_note)
            longjmp(end_of_trial, 1);
        return true;
    }
    if (held_locks_owner(mutex) == errand_name)
        skipped_lock = mutex;
    return mutex == skipped_lock;
}

static int lock(pthread_mutex_t *mutex)
{
    if (is_on_errand() && errand_skips(mutex))
        return 0;
    FOLLOW(before_use)(mutex);
    return FOLLOW(next_lock)(mutex);
}

static int unlock(pthread_mutex_t *mutex)
{
    if (is_on_errand() && mutex == skipped_lock)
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
    void *address = *import;
    PUBLISH(*next, __extension__(mutex_function *) address);
    return object_change_import(object, import, __extension__(void *) ours);
}

/* Notes the first mutexes that the call asks for, and takes none. */
static bool note_locks_of(enum liburcu_call call, pthread_mutex_t **locks, size_t count)
{
    begin_errand();
    next_note = locks;
    to_note = count;
    sections_feign(call, end_of_trial);
    end_errand();
    return !to_note;
}

bool liburcu_hooks_install(struct liburcu_imports imports,
                           void (*hook)(const pthread_mutex_t *mutex), pthread_mutex_t **third_lock)
{
    pthread_mutex_t *locks[LIBURCU_LOCKS];
    PUBLISH(before_use, hook);
    bool works = redirect(imports.object, imports.unlock, unlock, &next_unlock) &&
                 redirect(imports.object, imports.lock, lock, &next_lock) &&
                 note_locks_of(LIBURCU_FIRST_READ, third_lock, 1) &&
                 note_locks_of(LIBURCU_BEFORE_FORK, locks, LIBURCU_LOCKS);
    if (works)
        liburcu_note_locks(locks);
    return works;
}

void liburcu_hooks_register_holder(void)
{
    begin_errand();
    plugreg_read_end(plugreg_read_begin());
    end_errand();
}
