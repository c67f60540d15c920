/* A plugin or vendor that aborts when it is used outside its life. Built once for each ID. */
#include "tests/hosts/transport.h"

#include <stdio.h>
#include <stdlib.h>

static int users;
static bool destructed;

static void require(bool condition, const char *otherwise)
{
    if (condition)
        return;
    fprintf(stderr, "plugin %d: %s\n", ID, otherwise);
    abort();
}

void net_init(void)
{
    __atomic_add_fetch(&users, 1, __ATOMIC_RELAXED);
}

int net_call(void)
{
    require(__atomic_load_n(&users, __ATOMIC_RELAXED) > 0, "called before init or after fini");
    return ID;
}

void net_fini(void)
{
    require(!__atomic_load_n(&destructed, __ATOMIC_RELAXED), "finalised after its destructor");
    require(__atomic_sub_fetch(&users, 1, __ATOMIC_RELAXED) >= 0, "finalised twice");
}

struct table *net_table(void)
{
    static struct table table = {net_call, net_init, net_fini};
    return &table;
}

static void destruct_statics(void *unused)
{
    (void)unused;
    __atomic_store_n(&destructed, true, __ATOMIC_RELAXED);
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*hook)(void *), void *argument, void *owner);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((constructor)) static void construct(void)
{
    __cxa_atexit(destruct_statics, NULL, &__dso_handle); /* as a C++ static object does */
    host_event(PLUGIN_CONSTRUCTOR);
}

__attribute__((destructor)) static void destruct(void)
{
    host_event(PLUGIN_DESTRUCTOR);
}
