/* A library that uses liburcu-bp, and knows nothing of plugreg. */
#include <dlfcn.h>
#include <pthread.h>
#include <urcu/compiler.h>

#include <urcu/urcu-bp.h>

void use_liburcu(void)
{
    urcu_bp_read_lock();
    urcu_bp_read_unlock();
    urcu_bp_synchronize_rcu();
}

void make_call_rcu_data(void)
{
    urcu_bp_create_call_rcu_data(0, -1);
}

#ifdef WITH_HANDLERS
void install_handlers(void)
{
    pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}
#endif

#ifdef WITH_WRAPPERS
static void (*handlers[3])(void);

static void before(void)
{
    handlers[0]();
}

static void in_parent(void)
{
    handlers[1]();
}

static void in_child(void)
{
    handlers[2]();
}

void install_handlers(void)
{
    void *liburcu = dlopen(LIBURCU, RTLD_NOW);
    *(void **)&handlers[0] = dlsym(liburcu, "urcu_bp_before_fork");
    *(void **)&handlers[1] = dlsym(liburcu, "urcu_bp_after_fork_parent");
    *(void **)&handlers[2] = dlsym(liburcu, "urcu_bp_after_fork_child");
    pthread_atfork(before, in_parent, in_child);
}
#endif
