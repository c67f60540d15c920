/*
 * Finds the locks that this thread holds by scanning a library's data, since neither the loader nor
 * liburcu has a call that tells. A pthread mutex names its owner. The loader's locks are recursive
 * ones in ld.so's own data (_rtld_global in elf/rtld.c), and liburcu's are plain ones in its own
 * (src/urcu-bp.c).
 *
 * Trying the loader's lock, with dladdr, would tell too. But that blocks an ordinary thread behind
 * someone else's constructor, and for ever if that constructor waits for the thread.
 */
#include "registry/process/held_locks.h"

#include "atomics/publish.h"
#include "registry/base/clock.h"
#include "registry/base/object.h"
#include "registry/base/threads.h"
#include "registry/process/process.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANY_THREAD 0

/* Other threads change these words, but none writes this thread's id into them. */
static bool is_held_by(const pthread_mutex_t *mutex, int kind, int thread)
{
    const __typeof__(mutex->__data) *data = &mutex->__data;
    int owner = PEEK(data->__owner);
    return (thread == ANY_THREAD ? owner != 0 : owner == thread) && PEEK(data->__kind) == kind &&
           PEEK(data->__nusers) == 1 && !PEEK(data->__count) == (kind == PTHREAD_MUTEX_NORMAL) &&
           PEEK(data->__lock) && !PEEK(data->__list.__next);
}

struct hunt {
    int kind, thread;
    pthread_mutex_t **found;
    size_t count, room;
};

static bool fills_the_room(void *place, void *user)
{
    struct hunt *hunt = user;
    if (is_held_by(place, hunt->kind, hunt->thread))
        hunt->found[hunt->count++] = place;
    return hunt->count == hunt->room;
}

static size_t find(const struct dl_phdr_info *object, int kind, int thread, pthread_mutex_t **found,
                   size_t room)
{
    static const struct data_search search = {_Alignof(pthread_mutex_t), sizeof(pthread_mutex_t),
                                              true, fills_the_room};
    struct hunt hunt = {kind, thread, found, 0, room};
    object_find_in_data(object, &search, &hunt);
    return hunt.count;
}

int held_locks_own_name(void)
{
    return (int)syscall(SYS_gettid);
}

int held_locks_owner(const pthread_mutex_t *mutex)
{
    return PEEK(mutex->__data.__owner);
}

size_t held_locks_find(const struct dl_phdr_info *object, int kind, pthread_mutex_t **found,
                       size_t room)
{
    return find(object, kind, held_locks_own_name(), found, room);
}

bool held_locks_exist(const struct dl_phdr_info *object)
{
    pthread_mutex_t *lock;
    return find(object, PTHREAD_MUTEX_NORMAL, ANY_THREAD, &lock, 1);
}

enum lock_look held_locks_look_at(const pthread_mutex_t *place)
{
    const __typeof__(place->__data) *data = &place->__data;
    int word = PEEK(data->__lock), owner = PEEK(data->__owner);
    unsigned users = PEEK(data->__nusers);
    if (PEEK(data->__count) || PEEK(data->__kind) != PTHREAD_MUTEX_NORMAL ||
        PEEK(data->__list.__prev) || PEEK(data->__list.__next) || users > 1)
        return LOOKS_LIKE_NO_LOCK;
    if (!word && !owner && !users)
        return LOOKS_FREE;
    if (word != 1 && word != 2) /* 2 if others wait */
        return LOOKS_LIKE_NO_LOCK;
    return owner && users ? LOOKS_HELD : LOOKS_HALF_TAKEN;
}

/*
 * To glibc any word above 1 says that others wait, and it writes only 0, 1 and 2. So the word stays
 * WATCHED only while one holder keeps the mutex.
 */
#define WATCHED 3

struct watch {
    const pthread_mutex_t *mutex;
    int64_t deadline;
};

static bool is_unchanged(const pthread_mutex_t *mutex)
{
    return !held_locks_owner(mutex) && PEEK(mutex->__data.__lock) == WATCHED;
}

static bool pause_while_unchanged(void *user)
{
    const struct watch *watch = user;
    return clock_pause_before(watch->deadline) && is_unchanged(watch->mutex);
}

/* Whether it stays taken with no owner while every thread moves on, so that none has it. */
static bool stays_half_taken(pthread_mutex_t *mutex, int64_t deadline)
{
    int word = PEEK(mutex->__data.__lock);
    if (!word || !__atomic_compare_exchange_n(&mutex->__data.__lock, &word, WATCHED, false,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return false;
    /* Twice, since a holder names no owner both after it takes the mutex and before it drops it. */
    struct watch watch = {mutex, deadline};
    for (int round = 0; round < 2; round++)
        if (!threads_await_progress(pause_while_unchanged, &watch) || !is_unchanged(mutex))
            return false;
    return true;
}

enum lock_fate held_locks_fate(pthread_mutex_t *mutex, int64_t deadline)
{
    do {
        int owner = held_locks_owner(mutex);
        if (!PEEK(mutex->__data.__lock) || (owner && !syscall(SYS_tgkill, getpid(), owner, 0)))
            return LOCK_IS_IN_ORDER;
        /* The second look is for an owner that has let go and ended since the first. */
        if (owner ? errno == ESRCH && held_locks_owner(mutex) == owner
                  : stays_half_taken(mutex, deadline))
            return LOCK_IS_ORPHAN;
    } while (clock_pause_before(deadline));
    return LOCK_IS_IN_DOUBT;
}

/* The second look is for a holder that let go before it came to wait. */
bool held_locks_holder_awaits(const pthread_mutex_t *mutex, const pthread_mutex_t *own)
{
    int owner = held_locks_owner(mutex);
    return owner && threads_waits_on(owner, &own->__data.__lock) &&
           held_locks_owner(mutex) == owner;
}

void held_locks_adopt(pthread_mutex_t *mutex)
{
    mutex->__data.__owner = held_locks_own_name();
    mutex->__data.__nusers = 1;
}

bool loader_lock_is_own(void)
{
    const ElfW(Ehdr) *header = (const void *)_r_debug.r_ldbase;
    struct dl_phdr_info loader = {.dlpi_addr = _r_debug.r_ldbase,
                                  .dlpi_phdr = (const void *)(_r_debug.r_ldbase + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    pthread_mutex_t *lock;
    return held_locks_find(&loader, PTHREAD_MUTEX_RECURSIVE, &lock, 1);
}
