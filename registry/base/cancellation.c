#include "registry/base/cancellation.h"

#include <pthread.h>

static _Thread_local unsigned depth;
static _Thread_local int hosts_state;

void cancellation_defer(void)
{
    if (!depth++)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &hosts_state);
}

void cancellation_allow(void)
{
    if (!--depth)
        pthread_setcancelstate(hosts_state, NULL);
}
