/*
 * Versions 5 to 7 of NCCL's profiler interface, as far as the forwarder looks into them. The three
 * share one table. Each adds event types, and members at the ends of the descriptions.
 */
#ifndef ADAPTERS_NCCL_PROFILER_ABI_H
#define ADAPTERS_NCCL_PROFILER_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* An event's type is its bit in a mask. */
enum {
    EVENT_GROUP = 1 << 0,
    EVENT_COLL = 1 << 1,
    EVENT_P2P = 1 << 2,
    EVENT_PROXY_OP = 1 << 3,
    EVENT_PROXY_STEP = 1 << 4,
    EVENT_PROXY_CTRL = 1 << 5,
    EVENT_KERNEL_CH = 1 << 6,
    EVENT_NET = 1 << 7,
    EVENT_GROUP_API = 1 << 8,
    EVENT_COLL_API = 1 << 9,
    EVENT_P2P_API = 1 << 10,
    EVENT_KERNEL_LAUNCH = 1 << 11,
    EVENT_CE_COLL = 1 << 12, /* from version 6 */
    EVENT_CE_SYNC = 1 << 13,
    EVENT_CE_BATCH = 1 << 14,
    EVENT_KERNEL_PHASE = 1 << 15, /* from version 7 */
};

static inline unsigned events_of_version(int version)
{
    return version == 5   ? EVENT_CE_COLL - 1
           : version == 6 ? EVENT_KERNEL_PHASE - 1
                          : 2 * EVENT_KERNEL_PHASE - 1;
}

/* What NCCL says of an event as it starts. Version 7 added tag, kernel and is_symmetric. */
struct description {
    uint64_t type;
    void *parent;
    int rank;
    union {
        struct {
            uint8_t is_captured; /* into a CUDA graph */
        } group_api;
        struct {
            uint64_t passed_on[5];
            uint8_t is_captured;
            uint64_t tag;
        } coll_api;
        struct {
            uint64_t passed_on[4];
            uint8_t is_captured;
            uint64_t tag;
        } p2p_api;
        struct {
            uint64_t passed_on[10];
            void *group;
            const char *kernel;
            uint64_t is_symmetric; /* a bool and its padding */
            uint64_t tag;
        } coll;
        struct {
            uint64_t passed_on[5];
            void *group;
            uint64_t tag;
        } p2p;
        struct {
            pid_t pid; /* of the process that asked for it */
        } proxy_op;
        struct {
            uint64_t passed_on[11];
            uint64_t tag;
        } ce_coll;
    };
};

#define DESCRIPTION_SIZE_BEFORE_7 offsetof(struct description, coll.kernel)

typedef void nccl_logger(int level, unsigned long flags, const char *file, int line,
                         const char *format, ...);

/* Each call returns 0 for success. NCCL looks only at what `init` returns. */
struct profiler_table {
    const char *name;
    int (*init)(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, nccl_logger *logger);
    int (*start)(void *context, void **handle, struct description *description);
    int (*stop)(void *handle);
    int (*record)(void *handle, int state, void *details);
    int (*finalize)(void *context);
};

#endif
