/* What the parameter benchmarks and their peers share. */
#ifndef BENCH_SUITES_PARAMS_H
#define BENCH_SUITES_PARAMS_H

#include "bench/bench.h"

/* Both sides look up these names, in turn. Their number is a power of two. */
/* clang-format off */
#define PARAM_NAMES(X)                                                                     \
    X(USE_IPV6_TCP) X(EXCLUDE_TCP_IF) X(GDR_FLUSH_DISABLE) X(NIC_DUP_CONNS) X(MR_KEY_SIZE) \
    X(MR_CACHE_DISABLE) X(PROTOCOL) X(DOMAIN_PER_THREAD) X(DISABLE_NATIVE_RDMA_CHECK)      \
    X(MIN_STRIPE_SIZE) X(RDMA_MIN_POSTED_EAGER_BUFFERS) X(RR_CTRL_MSG) X(NET_LATENCY)      \
    X(EAGER_MAX_SIZE) X(TUNER_TYPE) X(FORCE_NUM_RAILS)
/* clang-format on */
#define PARAM_NAME_COUNT 16

/* Short enough that a std::string holds it without allocating, which favours the peer. */
#define PARAM_STRING "/opt/topo.xml"

struct param_name {
    const char *text;
    size_t length;
};

#define PARAM_NAME_ROW(name) {"OFI_NCCL_" #name, sizeof "OFI_NCCL_" #name - 1},
static const struct param_name param_names[PARAM_NAME_COUNT] = {PARAM_NAMES(PARAM_NAME_ROW)};

PLUGREG_BEGIN_DECLS

/* The hand-written kinds of getter. They are in a file of their own, as in a transport. */
__attribute__((visibility("hidden"))) int64_t getter_behind_flag(void);
__attribute__((visibility("hidden"))) int64_t getter_behind_mutex(void);

PLUGREG_END_DECLS

#endif
