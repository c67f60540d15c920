/* The places where a transport meets its parameters. It moves no data. */
#ifndef EXAMPLES_OFI_PARAMS_TRANSPORT_H
#define EXAMPLES_OFI_PARAMS_TRANSPORT_H

#include <plugreg/plugreg.h>

/* Fails, naming them all, if any settings are refused. */
PLUGREG_API enum plugreg_status ofi_init(struct plugreg *registry, bool platform_has_rdma,
                                         char **why);
PLUGREG_API bool ofi_uses_rdma(void);
PLUGREG_API bool ofi_uses_interface(const char *name);

/* `overrides` are this communicator's own values. Destroy *comm with plugreg_scope_destroy. */
PLUGREG_API enum plugreg_status ofi_comm_create(const struct plugreg_assignment *overrides,
                                                size_t count, struct plugreg_scope **comm,
                                                char **why);

/* The hot path. */
PLUGREG_API int64_t ofi_completions_to_read(int64_t pending);
PLUGREG_API uint64_t ofi_stripes(const struct plugreg_scope *comm, uint64_t bytes, uint64_t rails);

#endif
