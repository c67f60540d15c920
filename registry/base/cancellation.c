/* Turns thread cancellation off at a thread's first defer, and restores it at its last allow. */
#include "registry/base/cancellation.h"

#include <pthread.h>

static _Thread_local unsigned depth;
static _Thread_local int state_before;

void cancellation_defer(void)
{
    if (!depth++)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_before);
}

void cancellation_allow(void)
{
    if (!--depth)
        pthread_setcancelstate(state_before, NULL);
}
