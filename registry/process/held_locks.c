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

#include "registry/process/process.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Other threads change these words, but none writes this thread's id into them. */
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

#define ANY_THREAD 0

static bool is_held_by(const pthread_mutex_t *mutex, int kind, int thread)
{
    const __typeof__(mutex->__data) *data = &mutex->__data;
    int owner = PEEK(data->__owner);
    return (thread == ANY_THREAD ? owner != 0 : owner == thread) && PEEK(data->__kind) == kind &&
           PEEK(data->__nusers) == 1 && !PEEK(data->__count) == (kind == PTHREAD_MUTEX_NORMAL) &&
           PEEK(data->__lock) && !PEEK(data->__list.__next);
}

static size_t find(const struct dl_phdr_info *object, int kind, int thread, pthread_mutex_t **found,
                   size_t room)
{
    const size_t step = _Alignof(pthread_mutex_t);
    const ElfW(Phdr) *segment = object->dlpi_phdr;
    size_t count = 0;
    for (size_t left = object->dlpi_phnum; left--; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + segment->p_memsz;
        for (size_t at = (segment->p_vaddr + step - 1) / step * step;
             at + sizeof(pthread_mutex_t) <= end && count < room; at += step)
            if (is_held_by((const void *)(object->dlpi_addr + at), kind, thread))
                found[count++] = (void *)(object->dlpi_addr + at);
    }
    return count;
}

size_t held_locks_find(const struct dl_phdr_info *object, int kind, pthread_mutex_t **found,
                       size_t room)
{
    return find(object, kind, (int)syscall(SYS_gettid), found, room);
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

void held_locks_free_orphan(pthread_mutex_t *place)
{
    __typeof__(place->__data) *data = &place->__data;
    enum lock_look look = held_locks_look_at(place);
    int owner = PEEK(data->__owner);
    if (look == LOOKS_FREE || look == LOOKS_LIKE_NO_LOCK ||
        (owner && !syscall(SYS_tgkill, getpid(), owner, 0)))
        return;
    data->__owner = 0;
    data->__nusers = 0;
    __atomic_store_n(&data->__lock, 0, __ATOMIC_RELEASE);
    syscall(SYS_futex, &data->__lock, FUTEX_WAKE_PRIVATE, INT_MAX);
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
