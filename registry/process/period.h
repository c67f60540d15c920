/* One grace period. It holds liburcu's locks only for a look, and never for a wait. */
#ifndef REGISTRY_PROCESS_PERIOD_H
#define REGISTRY_PROCESS_PERIOD_H

#include <stdbool.h>

/* Waits for all sections that are open now. False if membarrier has been taken away. */
bool period_wait(void);

#endif
