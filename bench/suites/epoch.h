/* ck_epoch at its best: each thread is handed its record, and never looks it up in TLS. */
#ifndef BENCH_SUITES_EPOCH_H
#define BENCH_SUITES_EPOCH_H

#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include <ck_epoch.h>

struct epoch {
    ck_epoch_t global;
    ck_epoch_record_t writer, readers[];
};

static inline struct epoch *epoch_new(void)
{
    size_t threads = 2 * (size_t)get_nprocs_conf();
    size_t size = sizeof(struct epoch) + threads * sizeof(ck_epoch_record_t);
    struct epoch *epoch = aligned_alloc(_Alignof(struct epoch), size);
    BENCH_CHECK(epoch);
    memset(epoch, 0, size);
    ck_epoch_init(&epoch->global);
    ck_epoch_register(&epoch->global, &epoch->writer, NULL);
    for (size_t i = 0; i < threads; i++)
        ck_epoch_register(&epoch->global, &epoch->readers[i], NULL);
    return epoch;
}

#endif
