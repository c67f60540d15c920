/* What the rest of the registry needs of parameters. */
#ifndef REGISTRY_PARAMS_PARAMS_H
#define REGISTRY_PARAMS_PARAMS_H

#include <plugreg/params.h>

/*
 * Attaches the sets of a plugin's library, all or none. Refused settings are logged, and are no
 * failure. Each join needs its own leave, a grace period before the library is closed.
 */
enum plugreg_status params_join(struct plugreg *registry, const struct plugreg_library *library,
                                char **why);
void params_leave_locked(struct plugreg *registry, const struct plugreg_library *library);

/* Frees the sets of libraries that are no longer mapped. Call it without the lock. */
void params_sweep(void);

/* For plugreg_destroy. */
void params_close_locked(struct plugreg *registry);

#endif
