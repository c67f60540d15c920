/* A library that uses liburcu-bp, and knows nothing of plugreg. */
#include <pthread.h>
#include <urcu/compiler.h>

#include <urcu/urcu-bp.h>

void use_liburcu(void)
{
    urcu_bp_read_lock();
    urcu_bp_read_unlock();
    urcu_bp_synchronize_rcu();
}

#ifdef WITH_HANDLERS
void install_handlers(void)
{
    pthread_atfork(urcu_bp_before_fork, urcu_bp_after_fork_parent, urcu_bp_after_fork_child);
}
#endif
