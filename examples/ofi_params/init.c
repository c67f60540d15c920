#include "params.h"
#include "transport.h"

enum plugreg_status ofi_init(struct plugreg *registry, bool platform_has_rdma, char **why)
{
    /* What the user set still wins, and plugreg_param_is_set still tells whether they did. */
    enum plugreg_status status = plugreg_param_set_default(
        &ofi_protocol_param, platform_has_rdma ? "RDMA" : "SENDRECV", why);
    return status ? status : plugreg_params_attach(registry, &ofi_params, why);
}

bool ofi_uses_rdma(void)
{
    return ofi_protocol() == OFI_RDMA;
}

bool ofi_uses_interface(const char *name)
{
    const struct plugreg_filter *excluded = ofi_exclude_tcp_if();
    return !excluded->count || !plugreg_filter_match(excluded, name, PLUGREG_ANY_PORT);
}

enum plugreg_status ofi_comm_create(const struct plugreg_assignment *overrides, size_t count,
                                    struct plugreg_scope **comm, char **why)
{
    return plugreg_scope_create(&ofi_params, overrides, count, comm, why);
}
