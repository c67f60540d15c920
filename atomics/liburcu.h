/* liburcu-bp's declarations, for the files that touch its state. */
#ifndef ATOMICS_LIBURCU_H
#define ATOMICS_LIBURCU_H

/* liburcu 0.11 and 0.12 do not include all that their headers need. */
#include <urcu/compiler.h>

#include <urcu/urcu-bp.h>
/* For its exported variables and its reader's record; none of its inline functions is used. */
#include <urcu/static/urcu-bp.h>

#endif
