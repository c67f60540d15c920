/*
 * Tells whether this thread holds the dynamic loader's lock, as it does in a constructor that
 * dlopen runs or a destructor that dlclose runs. glibc has no call for that. But its locks are
 * recursive pthread mutexes in ld.so's own data (_rtld_global in elf/rtld.c), and such a mutex
 * names its owner.
 *
 * Trying the lock, with dladdr, would tell too. But that blocks an ordinary thread behind someone
 * else's constructor, and for ever if that constructor waits for the thread.
 */
#include "registry/process/process.h"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Other threads change these words, but none writes this thread's id into them. */
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

static bool is_held_by(const pthread_mutex_t *mutex, int thread)
{
    const __typeof__(mutex->__data) *data = &mutex->__data;
    return PEEK(data->__owner) == thread && PEEK(data->__kind) == PTHREAD_MUTEX_RECURSIVE_NP &&
           PEEK(data->__nusers) == 1 && PEEK(data->__count) && PEEK(data->__lock) &&
           !PEEK(data->__list.__next);
}

bool loader_lock_is_own(void)
{
    const size_t step = _Alignof(pthread_mutex_t);
    const char *base = (const char *)_r_debug.r_ldbase;
    const ElfW(Ehdr) *header = (const void *)base;
    const ElfW(Phdr) *segment = (const void *)(base + header->e_phoff);
    int thread = (int)syscall(SYS_gettid);
    for (size_t left = header->e_phnum; left--; segment++) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + segment->p_memsz - sizeof(pthread_mutex_t);
        for (size_t at = (segment->p_vaddr + step - 1) / step * step; at <= end; at += step)
            if (is_held_by((const void *)(base + at), thread))
                return true;
    }
    return false;
}
