/* A second file includes the same header. Each getter here compiles to a load and a compare. */
#include "params.h"
#include "transport.h"

int64_t ofi_completions_to_read(int64_t pending)
{
    int64_t most = ofi_cq_read_count();
    return pending < most ? pending : most;
}

uint64_t ofi_stripes(const struct plugreg_scope *comm, uint64_t bytes, uint64_t rails)
{
    return bytes > ofi_min_stripe_size_in(comm) ? rails : 1;
}
