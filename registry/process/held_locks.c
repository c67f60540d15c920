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
#include "registry/base/object.h"
#include "registry/process/process.h"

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

size_t held_locks_find(const struct dl_phdr_info *object, int kind, int thread,
                       pthread_mutex_t **found, size_t room)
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

bool held_locks_exist(const struct dl_phdr_info *object)
{
    pthread_mutex_t *lock;
    return held_locks_find(object, PTHREAD_MUTEX_NORMAL, ANY_THREAD, &lock, 1);
}

void held_locks_rename_in_child(pthread_mutex_t *mutex)
{
    mutex->__data.__owner = getpid();
}

bool loader_lock_is_own(void)
{
    const ElfW(Ehdr) *header = (const void *)_r_debug.r_ldbase;
    struct dl_phdr_info loader = {.dlpi_addr = _r_debug.r_ldbase,
                                  .dlpi_phdr = (const void *)(_r_debug.r_ldbase + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    pthread_mutex_t *lock;
    return held_locks_find(&loader, PTHREAD_MUTEX_RECURSIVE, held_locks_own_name(), &lock, 1);
}
