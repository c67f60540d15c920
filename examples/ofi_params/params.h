/* All 34 parameters of aws-ofi-nccl, NCCL's plugin for libfabric, under their real names. */
#ifndef EXAMPLES_OFI_PARAMS_PARAMS_H
#define EXAMPLES_OFI_PARAMS_PARAMS_H

#include <plugreg/plugreg.h>

#ifdef OFI_FOR_NEURON
#define OFI_MR_CACHE_OFF true
#else
#define OFI_MR_CACHE_OFF false
#endif

#ifdef OFI_DEBUG
#define OFI_CHECK_MUTEXES true
#else
#define OFI_CHECK_MUTEXES false
#endif

enum {
    OFI_UNSET = -1
};

enum ofi_protocol {
    OFI_SENDRECV,
    OFI_RDMA
};

enum ofi_tuner {
    OFI_TUNER_INTERNAL,
    OFI_TUNER_REGION,
    OFI_TUNER_MODEL
};

PLUGREG_PARAMS(ofi, "OFI_NCCL_");

/* Devices. */
PLUGREG_PARAM_BOOL(ofi, use_ipv6_tcp, "USE_IPV6_TCP", false,
                   "Let the TCP provider use IPv6 endpoints.");
PLUGREG_PARAM_LIST(ofi, exclude_tcp_if, "EXCLUDE_TCP_IF", "lo,docker0",
                   "Interfaces that the TCP provider leaves alone.", PLUGREG_PER_HOST);
PLUGREG_PARAM_INT(ofi, nic_dup_conns, "NIC_DUP_CONNS", 0,
                  "Show each NIC this many times; 0 shows it as it is.",
                  PLUGREG_RANGE(0, INT32_MAX));
PLUGREG_PARAM_INT(ofi, force_num_rails, "FORCE_NUM_RAILS", 0,
                  "Rails per device; 0 follows the topology.", PLUGREG_RANGE(0, INT32_MAX));
PLUGREG_PARAM_BOOL_OR_AUTO(ofi, domain_per_thread, "DOMAIN_PER_THREAD", PLUGREG_AUTO,
                           "Give each thread a libfabric domain of its own.");
PLUGREG_PARAM_BOOL(ofi, endpoint_per_comm, "ENDPOINT_PER_COMM", false,
                   "Give each communicator an endpoint of its own.");
PLUGREG_PARAM_INT(ofi, net_latency, "NET_LATENCY", -1,
                  "The latency to tell NCCL, in microseconds; -1 takes the platform's.",
                  PLUGREG_RANGE(-1, INT32_MAX));

/* GPU memory. */
PLUGREG_PARAM_BOOL(ofi, gdr_flush_disable, "GDR_FLUSH_DISABLE", false,
                   "Do not flush after GPUDirect writes.");
PLUGREG_PARAM_BOOL(ofi, cuda_flush_enable, "CUDA_FLUSH_ENABLE", false,
                   "Flush GPUDirect writes through CUDA.");
PLUGREG_PARAM_BOOL(ofi, disable_gdr_required_check, "DISABLE_GDR_REQUIRED_CHECK", false,
                   "Start without GPUDirect even where the platform needs it.");
PLUGREG_PARAM_BOOL(ofi, disable_dmabuf, "DISABLE_DMABUF", false,
                   "Never register memory as a DMA-BUF.");
PLUGREG_PARAM_UINT(ofi, mr_key_size, "MR_KEY_SIZE", 2, "Bytes in a memory registration key.");
PLUGREG_PARAM_BOOL(ofi, mr_cache_disable, "MR_CACHE_DISABLE", OFI_MR_CACHE_OFF,
                   "Do not cache memory registrations.");

/* Messages. */
PLUGREG_PARAM_ENUM(ofi, protocol, "PROTOCOL", OFI_UNSET,
                   "The wire protocol; unset lets the platform choose.",
                   PLUGREG_CHOICE("SENDRECV", OFI_SENDRECV), PLUGREG_CHOICE("RDMA", OFI_RDMA));
PLUGREG_PARAM_BOOL(ofi, disable_native_rdma_check, "DISABLE_NATIVE_RDMA_CHECK", false,
                   "Accept a provider that only emulates RDMA writes.");
PLUGREG_PARAM_INT(ofi, cq_read_count, "CQ_READ_COUNT", 4, "Completions read per poll.",
                  PLUGREG_RANGE(1, 1024), PLUGREG_LIVE);
PLUGREG_PARAM_BOOL_OR_AUTO(ofi, early_completion, "EARLY_COMPLETION", PLUGREG_AUTO,
                           "Complete a receive early where NCCL allows it.");
PLUGREG_PARAM_INT(ofi, eager_max_size, "EAGER_MAX_SIZE", 8192,
                  "The largest message that is sent eagerly, in bytes.");
PLUGREG_PARAM_SIZE(ofi, min_stripe_size, "MIN_STRIPE_SIZE", 128 * 1024,
                   "Larger messages are striped over the rails.", PLUGREG_LIVE);
PLUGREG_PARAM_SIZE(ofi, sched_max_small_rr_size, "SCHED_MAX_SMALL_RR_SIZE", 64,
                   "The scheduler's limit for a small message.", PLUGREG_LIVE);
PLUGREG_PARAM_BOOL(ofi, rr_ctrl_msg, "RR_CTRL_MSG", true,
                   "Spread control messages over the rails.");
PLUGREG_PARAM_BOOL(ofi, use_low_latency_tc, "USE_LOW_LATENCY_TC", true,
                   "Send control messages in the low-latency traffic class.");

/* Receive buffers. */
PLUGREG_PARAM_INT(ofi, min_eager_buffers, "RDMA_MIN_POSTED_EAGER_BUFFERS", 64,
                  "Post more eager buffers when this few are left.");
PLUGREG_PARAM_INT(ofi, max_eager_buffers, "RDMA_MAX_POSTED_EAGER_BUFFERS", 128,
                  "The most eager buffers to keep posted.");
PLUGREG_PARAMS_ORDERED(ofi, min_eager_buffers, max_eager_buffers);
PLUGREG_PARAM_INT(ofi, min_control_buffers, "RDMA_MIN_POSTED_CONTROL_BUFFERS", 1920,
                  "Post more control buffers when this few are left.");
PLUGREG_PARAM_INT(ofi, max_control_buffers, "RDMA_MAX_POSTED_CONTROL_BUFFERS", 2048,
                  "The most control buffers to keep posted.");
PLUGREG_PARAMS_ORDERED(ofi, min_control_buffers, max_control_buffers);
PLUGREG_PARAM_INT(ofi, min_bounce_buffers, "RDMA_MIN_POSTED_BOUNCE_BUFFERS", -1,
                  "Once the minimum for both kinds of buffer.",
                  PLUGREG_DEPRECATED("use OFI_NCCL_RDMA_MIN_POSTED_EAGER_BUFFERS and "
                                     "OFI_NCCL_RDMA_MIN_POSTED_CONTROL_BUFFERS"));
PLUGREG_PARAM_INT(ofi, max_bounce_buffers, "RDMA_MAX_POSTED_BOUNCE_BUFFERS", -1,
                  "Once the maximum for both kinds of buffer.",
                  PLUGREG_DEPRECATED("use OFI_NCCL_RDMA_MAX_POSTED_EAGER_BUFFERS and "
                                     "OFI_NCCL_RDMA_MAX_POSTED_CONTROL_BUFFERS"));

/* The tuner. */
PLUGREG_PARAM_ENUM(ofi, tuner_type, "TUNER_TYPE", OFI_UNSET,
                   "The tuner to use; unset lets the platform choose.",
                   PLUGREG_CHOICE("Internal", OFI_TUNER_INTERNAL),
                   PLUGREG_CHOICE("Region", OFI_TUNER_REGION),
                   PLUGREG_CHOICE("Model", OFI_TUNER_MODEL));
PLUGREG_PARAM_INT(ofi, tuner_num_channels, "TUNER_NUM_CHANNELS", 8,
                  "Channels that the cost model assumes.");
PLUGREG_PARAM_INT(ofi, tuner_net_latency, "TUNER_NET_LATENCY", 20,
                  "The network latency that the cost model assumes.", PLUGREG_HIDDEN);
PLUGREG_PARAM_INT(ofi, tuner_net_comp_overhead, "TUNER_NET_COMP_OVERHEAD", 3,
                  "The cost of a completion in the cost model.");

/* Debugging. */
PLUGREG_PARAM_BOOL(ofi, errorcheck_mutex, "ERRORCHECK_MUTEX", OFI_CHECK_MUTEXES,
                   "Use mutexes that detect misuse.");
PLUGREG_PARAM_BOOL(ofi, abort_on_error, "ABORT_ON_ERROR", false, "Abort when a request fails.",
                   PLUGREG_LIVE);

#endif
